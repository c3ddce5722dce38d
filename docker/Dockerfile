# syntax=docker/dockerfile:1
# From the repository's root: docker build -f docker/Dockerfile --target cpu -t swarmtext:cpu .  (or gpu)

FROM python:3.13.11-slim-trixie AS base
ENV PATH=/opt/swarmtext/bin:$PATH \
    HOME=/tmp \
    NUMBA_CACHE_DIR=/var/cache/numba
RUN useradd --uid 1000 --home-dir /tmp swarmtext && install -d -o swarmtext /data
WORKDIR /data
ENTRYPOINT ["swarmtext"]
CMD ["--help"]

# CUDA's libraries come as wheels with CuPy and cuML, and the NVIDIA Container Toolkit brings the host's driver.
FROM base AS gpu
ARG CUDA=13
ENV NVIDIA_DRIVER_CAPABILITIES=compute,utility \
    CUPY_CACHE_DIR=/var/cache/cupy
RUN --mount=type=bind,target=/source \
    install -d -m 1777 "$CUPY_CACHE_DIR" && sh /source/docker/install.sh /source /opt/swarmtext "serve,dask-cuda,cuda$CUDA"
USER 1000

FROM base AS cpu
RUN --mount=type=bind,target=/source sh /source/docker/install.sh /source /opt/swarmtext serve,dask
USER 1000
