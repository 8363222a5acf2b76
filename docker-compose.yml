# One container:  docker compose up
# A cluster:      POSTGRES_PASSWORD=... docker compose --profile cluster up --scale worker=3
#
# With no DRAWBRIDGE_API_KEYS, the first start prints a key and keeps it in /data/api-key.

x-drawbridge: &drawbridge
  build: .
  init: true
  restart: unless-stopped
  stop_grace_period: 20s
  mem_limit: ${MEMORY_LIMIT:-4g} # Drawbridge fits its slots and their limits within this.
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-cluster-settings: &cluster-settings
  DRAWBRIDGE_DATABASE_URL: postgresql://drawbridge@postgres/drawbridge
  PGPASSWORD: ${POSTGRES_PASSWORD:-}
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
    environment:
      <<: *cluster-settings
      DRAWBRIDGE_METRICS_PORT: 8000 # Where the image's health check looks.
    volumes: ["draws:/shared"]
    networks: [database]
    depends_on:
      postgres: { condition: service_healthy }

  postgres:
    image: postgres:17
    profiles: [cluster]
    restart: unless-stopped
    mem_limit: 1g
    environment:
      POSTGRES_USER: drawbridge
      # PostgreSQL refuses to make a database with no password. Requiring it here would bind the single profile too.
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-}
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
