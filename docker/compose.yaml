# docker compose -f docker/compose.yaml run --rm knapscape evolve preset=quick
# Runs land in results/ of the checkout, and in the MLflow UI at http://127.0.0.1:5000.
name: knapscape

x-image: &image
  build:
    context: ..
    dockerfile: docker/Dockerfile
  init: true

services:
  mlflow:
    <<: *image
    entrypoint: [mlflow, server]
    command:
      - --host=0.0.0.0
      - --port=5000
      - --workers=1
      - --allowed-hosts=mlflow:5000,localhost:*,127.0.0.1:*
      - --backend-store-uri=sqlite:////data/mlflow.db
      - --artifacts-destination=/data/artifacts
    environment:
      MLFLOW_SERVER_ENABLE_JOB_EXECUTION: "false"
    # The server asks for no password, so only this machine may reach it.
    ports:
      - 127.0.0.1:5000:5000
    volumes:
      - mlflow:/data
    healthcheck:
      test: [CMD, python, -c, "import urllib.request as r; r.urlopen('http://127.0.0.1:5000/health')"]
      interval: 5s
      retries: 24

  knapscape:
    <<: *image
    profiles: [run]
    depends_on:
      mlflow:
        condition: service_healthy
    # The owner of results/, if that is not 1000:1000.
    user: ${KNAPSCAPE_USER:-1000:1000}
    environment:
      HOME: /tmp
      MLFLOW_TRACKING_URI: http://mlflow:5000
    # Ray keeps its objects in /dev/shm, of which Docker gives 64 MB.
    shm_size: 2gb
    volumes:
      - ../results:/data/results

volumes:
  mlflow:
