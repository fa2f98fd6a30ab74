# From the top of the checkout:  docker build -f docker/Dockerfile -t knapscape .
# BASE is any Debian-like image whose python3 is 3.11 to 3.13 and has the venv module.
ARG BASE=python:3.11.13-slim-bookworm
FROM ${BASE}

ENV PATH=/opt/knapscape/bin:$PATH

COPY . /tmp/source
RUN python3 -m venv /opt/knapscape \
    && pip install --no-cache-dir --constraint /tmp/source/constraints.txt /tmp/source \
    && rm -r /tmp/source \
    && useradd --create-home --uid 1000 knapscape \
    && install --directory --owner knapscape --group knapscape /data

# These keep an MLflow server that is started from the image from calling out. knapscape sets them for itself.
ENV MLFLOW_DISABLE_TELEMETRY=true \
    MLFLOW_MODEL_CATALOG_URI="" \
    MLFLOW_ENABLE_AI_GATEWAY=false

# A container's own files end with it, so compiled kernels go beside the runs, on the volume. They are not
# built into the image, because they fit one type of CPU only.
ENV NUMBA_CACHE_DIR=/data/results/.kernels

USER 1000:1000
WORKDIR /data
ENTRYPOINT ["knapscape"]
CMD ["--help"]
