# Any Debian image with Python 3.14 will do.
ARG BASE_IMAGE=python:3.14-slim

FROM ${BASE_IMAGE} AS build
RUN python3 -m venv /opt/drawbridge
COPY pyproject.toml constraints.txt LICENSE README.md /source/
COPY src /source/src
COPY app /source/app
COPY schemas /source/schemas
COPY samplers /source/samplers
# Behind a proxy with its own authority: --secret id=ca_bundle,src=/etc/ssl/certs/ca-certificates.crt
RUN --mount=type=secret,id=ca_bundle \
    if [ -s /run/secrets/ca_bundle ]; then export PIP_CERT=/run/secrets/ca_bundle; fi \
    && /opt/drawbridge/bin/pip install --no-cache-dir --constraint /source/constraints.txt '/source[cluster]'

FROM ${BASE_IMAGE}
# Group 0 may write too, for platforms that run a container as a user of their own choosing.
RUN useradd --uid 10001 --user-group --no-create-home drawbridge \
    && install --directory --owner drawbridge --group 0 --mode 2770 /data /shared /var/cache/drawbridge
COPY --from=build /opt/drawbridge /opt/drawbridge
ENV PATH=/opt/drawbridge/bin:$PATH \
    DRAWBRIDGE_HOST=0.0.0.0 \
    DRAWBRIDGE_PORT=8000 \
    DRAWBRIDGE_DATA_DIR=/data \
    DRAWBRIDGE_CACHE_DIR=/var/cache/drawbridge
# Numba's cache goes by each source's modification time, which an image layer rounds to the second.
RUN find /opt/drawbridge/lib/*/site-packages/drawbridge -name '*.py' -exec touch --date=@1700000000 {} + \
    && python -m compileall -q /opt/drawbridge/lib/*/site-packages/drawbridge
USER 10001:10001
# The kernels are compiled for the builder's processor. On another type, the first start compiles them again.
RUN python -c "from drawbridge.samplers.warm import warm_up; warm_up()" && chmod -R g=u /var/cache/drawbridge

VOLUME /data
EXPOSE 8000
HEALTHCHECK --interval=15s --timeout=5s --start-period=90s \
    CMD ["python", "-c", "import httpx, os; httpx.get(f'http://127.0.0.1:{os.environ[\"DRAWBRIDGE_PORT\"]}/readyz', trust_env=False).raise_for_status()"]
ENTRYPOINT ["drawbridge"]
CMD ["serve"]
