# Toolgate on one host: the API and two gateways behind a load balancer.
# docs/operations.md says how to make the .env file that this reads.

x-node: &node
  build:
    context: .
    dockerfile: deploy/Dockerfile
  restart: unless-stopped
  stop_grace_period: 1m
  environment:
    TOOLGATE_LISTEN: ":8080"
    TOOLGATE_DATABASE_URL: postgres://toolgate:${DATABASE_PASSWORD:?set it in .env}@postgres/toolgate?sslmode=disable
    TOOLGATE_REDIS_URL: redis://:${REDIS_PASSWORD:?set it in .env}@redis:6379
    TOOLGATE_SECRET_KEY: ${TOOLGATE_SECRET_KEY:?set it in .env}
    TOOLGATE_PUBLIC_URL: ${TOOLGATE_PUBLIC_URL:-http://localhost:8080}
    TOOLGATE_ALLOW_NETWORKS: ${TOOLGATE_ALLOW_NETWORKS:-}
    TOOLGATE_SIGNUP: ${TOOLGATE_SIGNUP:-invite}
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
      - ./deploy/nginx.conf:/etc/nginx/conf.d/default.conf:ro
    depends_on: [api, gateway-1, gateway-2]

  api:
    <<: *node
    command: [serve, --role, api]

  gateway-1:
    <<: *node
    command: [serve, --role, gateway]

  gateway-2:
    <<: *node
    command: [serve, --role, gateway]

  postgres:
    image: postgres:17-alpine
    restart: unless-stopped
    environment:
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in .env}
      DATABASE_PASSWORD: ${DATABASE_PASSWORD:?set it in .env}
    volumes:
      - postgres:/var/lib/postgresql/data
      - ./deploy/postgres-init.sql:/docker-entrypoint-initdb.d/toolgate.sql:ro
    healthcheck:
      # Over TCP, because the server that runs the init script listens on its socket alone.
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, postgres]
      interval: 2s
      retries: 30

  redis:
    image: redis:7.4-alpine
    restart: unless-stopped
    command: [redis-server, --appendonly, "yes", --maxmemory-policy, noeviction, --requirepass, "${REDIS_PASSWORD:?set it in .env}"]
    environment:
      REDISCLI_AUTH: ${REDIS_PASSWORD:?set it in .env}
    volumes:
      - redis:/data
    healthcheck:
      test: [CMD-SHELL, redis-cli ping | grep -q PONG]
      interval: 2s
      retries: 30

volumes:
  postgres:
  redis:
