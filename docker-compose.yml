# The same services that bin/up runs. See docs/guides/install.md.
name: agentconsole

x-application: &application
  build: .
  init: true
  stop_grace_period: 35s # running turns get 25
  restart: unless-stopped
  environment:
    DATABASE_URL: postgres://agentconsole:${POSTGRES_PASSWORD:-agentconsole}@postgres/agentconsole
    REDIS_URL: redis://redis
    AGENTCONSOLE_URL: ${AGENTCONSOLE_URL:-}
    AGENTCONSOLE_HSTS_SECONDS: ${AGENTCONSOLE_HSTS_SECONDS:-}
    AGENTCONSOLE_CORS_ORIGINS: ${AGENTCONSOLE_CORS_ORIGINS:-}
    AGENTCONSOLE_STDIO_COMMANDS: ${AGENTCONSOLE_STDIO_COMMANDS:-}
    AGENTCONSOLE_SMTP_URL: ${AGENTCONSOLE_SMTP_URL:-}
    AGENTCONSOLE_MAIL_FROM: ${AGENTCONSOLE_MAIL_FROM:-}
    AGENTCONSOLE_LOG_FORMAT: ${AGENTCONSOLE_LOG_FORMAT:-}
    AGENTCONSOLE_LOG_LEVEL: ${AGENTCONSOLE_LOG_LEVEL:-}
    OTEL_EXPORTER_OTLP_ENDPOINT: ${OTEL_EXPORTER_OTLP_ENDPOINT:-}
    OTEL_EXPORTER_OTLP_HEADERS: ${OTEL_EXPORTER_OTLP_HEADERS:-}
  volumes:
    - home:/data
  depends_on:
    prepare: { condition: service_completed_successfully }

services:
  postgres:
    image: pgvector/pgvector:pg18
    restart: unless-stopped
    # django-pgcrypto-fields writes its key into the text of a statement.
    command: postgres -c log_min_error_statement=panic -c jit=off
    environment:
      POSTGRES_USER: agentconsole
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:-agentconsole}
    volumes:
      - postgres:/var/lib/postgresql
    healthcheck:
      test: pg_isready --host 127.0.0.1 --username agentconsole
      interval: 2s
      retries: 60

  redis:
    image: redis:8
    restart: unless-stopped
    command: ["redis-server", "--save", ""]
    healthcheck:
      test: redis-cli ping
      interval: 2s
      retries: 60

  # Makes the master key, migrates and creates the first admin. Its output is a sign-in link,
  # which does not belong in a log.
  prepare:
    <<: *application
    restart: "no"
    command: sh -c "python -m agentconsole.up.prepare > /dev/null"
    depends_on:
      postgres: { condition: service_healthy }
      redis: { condition: service_healthy }

  web:
    <<: *application
    ports:
      - 127.0.0.1:8000:8000
    healthcheck:
      test: python -c "import urllib.request as r; r.urlopen('http://127.0.0.1:8000/readyz')"
      start_period: 30s

  worker:
    <<: *application
    command: celery --app=agentconsole.celery worker --queues=default --pool=threads --concurrency=8

  indexer:
    <<: *application
    command: celery --app=agentconsole.celery worker --queues=indexing --pool=threads --concurrency=2

  beat:
    <<: *application
    command: celery --app=agentconsole.celery beat

volumes:
  home:
  postgres:
