# Toolgate on one host: the API and two gateways behind a load balancer.
# `docker compose up` needs nothing else. docs/reference/deployment.md has the rest.

x-node: &node
  build:
    context: .
    dockerfile: deploy/Dockerfile
  restart: unless-stopped
  read_only: true
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]
  stop_grace_period: 1m
  environment:
    TOOLGATE_LISTEN: ":8080"
    TOOLGATE_METRICS_LISTEN: ":9090"
    TOOLGATE_DATABASE_URL_FILE: /secrets/database-url
    TOOLGATE_REDIS_URL_FILE: /secrets/redis-url
    TOOLGATE_SECRET_KEY_FILE: /secrets/secret-key
    TOOLGATE_DRAIN_DELAY: 1s
    # Docker chooses the balancer's address from these, and no node publishes a port.
    TOOLGATE_TRUSTED_PROXIES: 10.0.0.0/8,172.16.0.0/12,192.168.0.0/16
    TOOLGATE_PUBLIC_URL: ${TOOLGATE_PUBLIC_URL:-http://localhost:8080}
    TOOLGATE_ALLOW_NETWORKS: ${TOOLGATE_ALLOW_NETWORKS:-}
    TOOLGATE_SIGNUP: ${TOOLGATE_SIGNUP:-invite}
    TOOLGATE_SMTP_URL: ${TOOLGATE_SMTP_URL:-}
    TOOLGATE_MAIL_FROM: ${TOOLGATE_MAIL_FROM:-}
  volumes:
    - node-secrets:/secrets:ro
  healthcheck:
    test: [CMD, /toolgate, ready]
    interval: 5s
    start_period: 1m
  depends_on:
    postgres:
      condition: service_healthy
    redis:
      condition: service_healthy

services:
  balancer:
    image: nginx:1.28-alpine
    restart: unless-stopped
    ports:
      # The first visitor can claim the first account, so this starts on loopback.
      - ${PUBLISH:-127.0.0.1:8080}:8080
    volumes:
      - ./deploy/nginx.conf:/etc/nginx/nginx.conf:ro
    healthcheck:
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8080/readyz"]
      interval: 5s
    depends_on:
      api:
        condition: service_healthy
      gateway-1:
        condition: service_healthy
      gateway-2:
        condition: service_healthy

  api:
    <<: *node
    command: [serve, --role, api]

  gateway-1:
    <<: *node
    command: [serve, --role, gateway]

  gateway-2:
    <<: *node
    command: [serve, --role, gateway]

  secrets:
    image: postgres:17-alpine # for its shell; it is pulled anyway
    network_mode: none
    entrypoint: [sh, /generate-secrets, /secrets]
    environment:
      TOOLGATE_SECRET_KEY: ${TOOLGATE_SECRET_KEY:-}
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-}
      DATABASE_PASSWORD: ${DATABASE_PASSWORD:-}
      REDIS_PASSWORD: ${REDIS_PASSWORD:-}
    volumes:
      - ./deploy/generate-secrets:/generate-secrets:ro
      - node-secrets:/secrets/node
      - postgres-secrets:/secrets/postgres
      - redis-secrets:/secrets/redis

  postgres:
    image: postgres:17-alpine
    restart: unless-stopped
    environment:
      POSTGRES_PASSWORD_FILE: /secrets/superuser-password
    volumes:
      - postgres:/var/lib/postgresql/data
      - postgres-secrets:/secrets:ro
      - ./deploy/postgres-init.sql:/docker-entrypoint-initdb.d/toolgate.sql:ro
    healthcheck:
      # Over TCP, because the server that runs the init script listens on its socket alone.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, postgres]
      interval: 2s
      retries: 30
    depends_on:
      secrets:
        condition: service_completed_successfully

  redis:
    image: redis:7.4-alpine
    restart: unless-stopped
    command: [redis-server, /secrets/redis.conf]
    volumes:
      - redis:/data
      - redis-secrets:/secrets:ro
    healthcheck:
      test: [CMD-SHELL, "REDISCLI_AUTH=$$(cat /secrets/password) redis-cli ping | grep -q PONG"]
      interval: 2s
      retries: 30
    depends_on:
      secrets:
        condition: service_completed_successfully

volumes:
  postgres:
  redis:
  node-secrets:
  postgres-secrets:
  redis-secrets:
