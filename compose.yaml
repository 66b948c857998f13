# Two desk processes with PostgreSQL, Redis and Chroma, on 127.0.0.1:8001 and 8002. See docs/deployment.md.
x-desk: &desk
  build: .
  restart: unless-stopped
  stop_grace_period: 30s
  env_file: [.env]
  environment:
    DATABASE_URL: postgres://desk:${POSTGRES_PASSWORD:?Put a POSTGRES_PASSWORD of letters and digits in .env}@postgres/desk
    REDIS_URL: redis://redis
    CHROMA_URL: http://chroma:8000
    DESK_DATA_DIR: /data
    # A proxy on the host reaches the containers through this gateway.
    DESK_TRUSTED_PROXIES: 172.29.71.1
  volumes: [desk:/data]
  depends_on:
    postgres: { condition: service_healthy }
    redis: { condition: service_started }
    chroma: { condition: service_started }

services:
  desk-1:
    <<: *desk
    # The same port inside and out, as links in mail name it until the desk has a public address.
    command: [serve, --host, 0.0.0.0, --port, "8001"]
    ports: ["127.0.0.1:8001:8001"]
    healthcheck: { test: [CMD, python, -c, "import urllib.request as web; web.urlopen('http://127.0.0.1:8001/healthz')"] }
  desk-2:
    <<: *desk
    command: [serve, --host, 0.0.0.0, --port, "8002"]
    ports: ["127.0.0.1:8002:8002"]
    healthcheck: { test: [CMD, python, -c, "import urllib.request as web; web.urlopen('http://127.0.0.1:8002/healthz')"] }
  postgres:
    image: postgres:15
    restart: unless-stopped
    environment: { POSTGRES_USER: desk, POSTGRES_PASSWORD: "${POSTGRES_PASSWORD}" }
    volumes: [postgres:/var/lib/postgresql/data]
    healthcheck: { test: [CMD, pg_isready, -h, 127.0.0.1, -U, desk], interval: 2s, retries: 30 }
  redis:
    image: redis:7
    restart: unless-stopped
    command: [redis-server, --save, ""]
  chroma:
    image: chromadb/chroma:1.5.9
    restart: unless-stopped
    volumes: [chroma:/data]

networks:
  default:
    ipam:
      config: [{ subnet: 172.29.71.0/24, gateway: 172.29.71.1 }]

volumes: { desk: {}, postgres: {}, chroma: {} }
