# Laid over compose.yaml, this gives the worker the GPUs.
services:
  worker:
    image: wavelens:cuda
    build:
      args: {TORCH: cuda}
    deploy:
      resources:
        reservations:
          devices:
            - {driver: nvidia, count: all, capabilities: [gpu]}
