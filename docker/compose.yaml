# From the repository's root: DATA=/your/folder docker compose -f docker/compose.yaml run --rm cpu demo
name: swarmtext

x-common: &common
  user: ${RUN_AS:-1000:1000}
  cap_drop: [ALL]
  security_opt: ["no-new-privileges:true"]

x-data: &data
  type: bind
  source: ${DATA:?set DATA to the full path of the folder with your files}
  target: /data

x-cpu: &cpu
  <<: *common
  image: swarmtext:cpu
  pull_policy: build
  build: {context: .., dockerfile: docker/Dockerfile, target: cpu}

x-gpu: &gpu
  <<: *common
  image: swarmtext:gpu
  pull_policy: build
  build:
    context: ..
    dockerfile: docker/Dockerfile
    target: gpu
    args: {CUDA: "${CUDA:-13}"}

# dask-cuda pins its own release of Dask, which the scheduler and the client of GPU workers must have too.
x-dask: &dask
  <<: *common
  image: swarmtext:${DASK_IMAGE:-cpu}
  pull_policy: build
  build:
    context: ..
    dockerfile: docker/Dockerfile
    target: ${DASK_IMAGE:-cpu}
    args: {CUDA: "${CUDA:-13}"}

# Dask runs whatever it is sent, so its containers share one loopback interface and have no other network.
x-beside-scheduler: &beside-scheduler
  network_mode: service:scheduler
  depends_on: [scheduler]

services:
  cpu:
    <<: *cpu
    profiles: [jobs]
    volumes: [*data]

  gpu:
    <<: *gpu
    profiles: [jobs]
    volumes: [*data, "gpu-kernels:/var/cache/cupy"]
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, count: 1, capabilities: [gpu]}]

  serve:
    <<: *cpu
    command: [serve, "${MODEL:-runs/desk}", --host, 0.0.0.0]
    environment: [SWARMTEXT_TOKEN]
    ports: ["127.0.0.1:8000:8000"]
    volumes:
      - <<: *data
        read_only: true

  scheduler:
    <<: *dask
    profiles: [dask, dask-gpu, dask-client]
    network_mode: none
    entrypoint: [dask, scheduler]
    command: &loopback [--host, 127.0.0.1, --no-dashboard, --dashboard-address, "127.0.0.1:0"]

  worker:
    <<: [*dask, *beside-scheduler]
    profiles: [dask]
    entrypoint: [dask, worker, "tcp://127.0.0.1:8786"]
    command: *loopback

  gpu-workers:
    <<: [*gpu, *beside-scheduler]
    profiles: [dask-gpu]
    entrypoint: [dask, cuda, worker, "tcp://127.0.0.1:8786"]
    command: *loopback
    volumes: ["gpu-kernels:/var/cache/cupy"]
    deploy:
      resources:
        reservations:
          devices: [{driver: nvidia, count: all, capabilities: [gpu]}]

  client:
    <<: [*dask, *beside-scheduler]
    profiles: [dask-client]
    volumes: [*data]

volumes:
  gpu-kernels:
