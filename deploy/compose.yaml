# PLAYHEAD_TOKEN=$(openssl rand -hex 24) POSTGRES_PASSWORD=$(openssl rand -hex 24) docker compose up
services:
  playhead:
    build: {context: .., dockerfile: deploy/Dockerfile}
    environment:
      PLAYHEAD_TOKEN: ${PLAYHEAD_TOKEN:?set a token of at least 16 characters}
      PLAYHEAD_DB: postgresql://playhead:${POSTGRES_PASSWORD:?set a password}@postgres/playhead
    ports: ["127.0.0.1:4317:4317", "127.0.0.1:4318:4318"]
    read_only: true
    tmpfs: [/tmp]
    stop_grace_period: 30s
    depends_on:
      postgres: {condition: service_healthy}
  postgres:
    image: postgres:17
    environment:
      POSTGRES_USER: playhead
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set a password}
    volumes: [postgres:/var/lib/postgresql/data]
    healthcheck:
      test: [CMD, pg_isready, -h, 127.0.0.1, -U, playhead]
      interval: 2s
      retries: 30
volumes:
  postgres:
