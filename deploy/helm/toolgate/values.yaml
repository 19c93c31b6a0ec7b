# Required: an image built from deploy/Dockerfile.
image:
  repository: ""
  tag: ""
  pullPolicy: IfNotPresent
  pullSecrets: []

# Required: a Secret with the keys database-url, redis-url and secret-key.
existingSecret: ""

# Required: the address that people and agents use, such as https://toolgate.example.com.
publicURL: ""

# Further variables for every node and the migration Job, as name: value.
settings: {}
# Secrets or ConfigMaps with more of them, as in a container's envFrom. TOOLGATE_SMTP_URL belongs in one.
envFrom: []
# Further volumes for the same pods, such as a private CA's certificate, as in a pod's spec.
extraVolumes: []
extraVolumeMounts: []

# A Secret of type kubernetes.io/tls, to make the pods themselves speak HTTPS.
tlsSecret: ""

# A stopping pod takes calls for delaySeconds, while it is taken out of the Service.
drain:
  delaySeconds: 10
  timeoutSeconds: 30

api:
  replicas: 2
  resources:
    requests: {cpu: 100m, memory: 256Mi}
    limits: {memory: 1Gi}
  autoscaling: {enabled: false, maxReplicas: 6, cpuPercent: 70}

gateway:
  replicas: 2
  resources:
    requests: {cpu: 500m, memory: 256Mi}
    # A node sizes its caches, and what it lets organisations hold, by this limit.
    limits: {memory: 3Gi}
  autoscaling: {enabled: false, maxReplicas: 20, cpuPercent: 70}

podAnnotations: {}
nodeSelector: {}
tolerations: []

ingress:
  enabled: false
  className: ""
  tlsSecret: ""
  # These keep ingress-nginx from buffering or cutting streams. Other controllers have their own.
  annotations:
    nginx.ingress.kubernetes.io/proxy-buffering: "off"
    nginx.ingress.kubernetes.io/proxy-request-buffering: "off"
    nginx.ingress.kubernetes.io/proxy-read-timeout: "86400"
    nginx.ingress.kubernetes.io/proxy-body-size: "0"

# A Gateway API route, in place of the Ingress or beside it.
httpRoute:
  enabled: false
  # Required: the Gateway, such as [{name: public, namespace: gateways}].
  parentRefs: []
  annotations: {}
  # It covers a whole stream, which Envoy would otherwise cut after 15 s. Empty leaves it out.
  timeout: 24h

# A PodMonitor, for the Prometheus operator.
podMonitor:
  enabled: false
  labels: {}
