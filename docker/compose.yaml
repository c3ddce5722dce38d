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

services:
  cpu:
    <<: *cpu
    profiles: [jobs]
    volumes: [*data]

  gpu:
    <<: *common
    profiles: [jobs]
    image: swarmtext:gpu
    pull_policy: build
    build:
      context: ..
      dockerfile: docker/Dockerfile
      target: gpu
      args: {CUDA: "${CUDA:-13}"}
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

volumes:
  gpu-kernels:
