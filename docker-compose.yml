# One container:  docker compose up
# A cluster:      docker compose --profile cluster up --scale worker=3
#
# With no DRAWBRIDGE_API_KEYS, the first start prints a key and keeps it in /data/api-key.

x-drawbridge: &drawbridge
  build: .
  init: true
  restart: unless-stopped
  stop_grace_period: 20s
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-cluster-settings: &cluster-settings
  DRAWBRIDGE_DATABASE_URL: postgresql://drawbridge:${POSTGRES_PASSWORD:-drawbridge}@postgres/drawbridge
  DRAWBRIDGE_STORAGE_URL: /shared

services:
  drawbridge:
    <<: *drawbridge
    profiles: ["", single] # The empty name: it runs unless another profile is chosen.
    environment:
      DRAWBRIDGE_API_KEYS: ${DRAWBRIDGE_API_KEYS:-}
    ports: ["127.0.0.1:8000:8000"]
    volumes: ["data:/data"]

  api:
    <<: *drawbridge
    profiles: [cluster]
    environment:
      <<: *cluster-settings
      DRAWBRIDGE_API_KEYS: ${DRAWBRIDGE_API_KEYS:-}
      DRAWBRIDGE_WORKERS: 0
    ports: ["127.0.0.1:8000:8000"]
    volumes: ["api-data:/data", "draws:/shared"]
    networks: [default, database]
    depends_on:
      postgres: { condition: service_healthy }

  worker:
    <<: *drawbridge
    profiles: [cluster]
    command: [worker]
    environment: *cluster-settings
    volumes: ["draws:/shared"]
    networks: [database]
    healthcheck: { disable: true } # It has no port. The API's /readyz counts live workers.
    depends_on:
      postgres: { condition: service_healthy }

  postgres:
    image: postgres:17
    profiles: [cluster]
    restart: unless-stopped
    environment:
      POSTGRES_USER: drawbridge
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-drawbridge}
    volumes: ["postgres:/var/lib/postgresql/data"]
    networks: [database]
    healthcheck:
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, drawbridge]
      interval: 2s
      retries: 30

networks:
  database:
    internal: true

volumes:
  data:
  api-data:
  draws:
  postgres:
