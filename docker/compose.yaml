# docs/scaling.md says how to make the passwords and start this.
name: wavelens

x-keys: &keys
  AWS_ACCESS_KEY_ID: wavelens
  AWS_SECRET_ACCESS_KEY: ${S3_PASSWORD:?set it in docker/.env}

x-stores: &stores
  <<: *keys
  AWS_ENDPOINT_URL: http://s3:8333
  PGPASSWORD: ${POSTGRES_PASSWORD:?set it in docker/.env}

x-wavelens: &wavelens
  build: {context: .., dockerfile: docker/Dockerfile}
  init: true
  restart: unless-stopped

x-often: &often {interval: 10s, timeout: 10s, retries: 5, start_period: 90s}
x-healthy: &healthy {condition: service_healthy}

services:
  postgres:
    image: postgres:18.0-bookworm
    restart: unless-stopped
    environment:
      POSTGRES_USER: wavelens
      POSTGRES_PASSWORD: ${POSTGRES_PASSWORD:?set it in docker/.env}
    volumes:
      - postgres:/var/lib/postgresql
      - ./databases.sql:/docker-entrypoint-initdb.d/databases.sql:ro
    healthcheck:
      <<: *often
      test: [CMD, pg_isready, --host, 127.0.0.1, --username, wavelens]

  s3:
    image: chrislusf/seaweedfs:4.18
    restart: unless-stopped
    entrypoint: [sh, /wavelens-entrypoint.sh, s3]
    environment:
      <<: *keys
      LISTEN: 0.0.0.0
    volumes:
      - s3:/data
      - ./entrypoint.sh:/wavelens-entrypoint.sh:ro
    ports: ["127.0.0.1:8333:8333"]
    healthcheck:
      <<: *often
      test: [CMD, wget, -q, -O, /dev/null, "http://127.0.0.1:8333/healthz"]

  mlflow:
    <<: *wavelens
    command: [mlflow-server]
    environment:
      <<: *stores
      MLFLOW_BACKEND_STORE_URI: postgresql+psycopg://wavelens@postgres/mlflow
    ports: ["127.0.0.1:5000:5000"]
    depends_on: {postgres: *healthy, s3: *healthy}
    healthcheck:
      <<: *often
      test: [CMD, python, -c, "import httpx; httpx.get('http://127.0.0.1:5000/health').raise_for_status()"]

  prefect:
    <<: *wavelens
    command: [prefect-server]
    environment:
      PGPASSWORD: ${POSTGRES_PASSWORD:?set it in docker/.env}
      PREFECT_SERVER_DATABASE_CONNECTION_URL: postgresql+asyncpg://wavelens@postgres/prefect
      PREFECT_SERVER_API_AUTH_STRING: wavelens:${PREFECT_PASSWORD:?set it in docker/.env}
      PREFECT_UI_API_URL: /api
      PREFECT_UI_STATIC_DIRECTORY: /home/wavelens/ui
    ports: ["127.0.0.1:4200:4200"]
    depends_on: {postgres: *healthy}
    healthcheck:
      <<: *often
      test: [CMD, python, -c, "import httpx; httpx.get('http://127.0.0.1:4200/api/health').raise_for_status()"]

  worker:
    <<: *wavelens
    command: [worker]
    environment:
      <<: *stores
      MLFLOW_TRACKING_URI: http://mlflow:5000
      PREFECT_API_URL: http://prefect:4200/api
      PREFECT_API_AUTH_STRING: wavelens:${PREFECT_PASSWORD:?set it in docker/.env}
      WAVELENS_OPTUNA_URI: postgresql://wavelens@postgres/optuna
    volumes:
      - ${SITE:-site}:/site
    depends_on: {mlflow: *healthy, prefect: *healthy}
    healthcheck:
      <<: *often
      test: [CMD, wavelens, status]
      interval: 5m
      timeout: 2m

  # It waits for no other service, so that the page outlives their faults.
  watch:
    <<: *wavelens
    command: [watch]
    environment:
      <<: *stores
      MLFLOW_TRACKING_URI: http://mlflow:5000
    volumes:
      - ${SITE:-site}:/site
    ports: ["127.0.0.1:8600:8600"]
    healthcheck:
      <<: *often
      test: [CMD, python, -c, "import httpx; httpx.get('http://127.0.0.1:8600/latest.json').raise_for_status()"]

volumes:
  postgres:
  s3:
  site:
