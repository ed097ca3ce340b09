FROM python:3.11.13-slim-bookworm

# cpu, or cuda for PyTorch's usual build, which brings its own CUDA libraries.
ARG TORCH=cpu
ENV PIP_NO_CACHE_DIR=1 PYTHONUNBUFFERED=1

RUN apt-get update \
    && apt-get install --yes --no-install-recommends git libexpat1 \
    && rm -rf /var/lib/apt/lists/*

WORKDIR /opt/wavelens
COPY constraints.txt ./
RUN case "$TORCH" in \
      cpu) pip install --constraint constraints.txt --no-deps \
             --index-url https://download.pytorch.org/whl/cpu torch ;; \
      cuda) pip install --constraint constraints.txt torch ;; \
      *) echo "TORCH must be cpu or cuda" >&2 && exit 1 ;; \
    esac

COPY . .
RUN pip install --constraint constraints.txt '.[all]' \
    && useradd --create-home --uid 1000 wavelens \
    && install --directory --owner wavelens /site

USER 1000
WORKDIR /site
# Inside the container only: compose.yaml publishes its ports on loopback.
ENV LISTEN=0.0.0.0
ENTRYPOINT ["/opt/wavelens/docker/entrypoint.sh"]
CMD ["worker"]
