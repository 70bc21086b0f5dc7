# Any image that has Python 3.11 or later, with venv.
ARG BASE=python:3.12-slim

FROM ${BASE} AS build
WORKDIR /source
COPY pyproject.toml README.md LICENSE ./
COPY kerdaa_cli kerdaa_cli
# Set EXTRAS=[dask] for --scheduler.
ARG EXTRAS=""
RUN python3 -m venv /opt/kerdaa \
    && /opt/kerdaa/bin/pip install --no-cache-dir ".${EXTRAS}" \
    && /opt/kerdaa/bin/pip uninstall --yes pip \
    && find /opt/kerdaa -type d -name tests -prune -exec rm -r {} +

FROM ${BASE}
COPY --from=build /opt/kerdaa /opt/kerdaa
COPY container/kerdaa /opt/kerdaa/bin/kerdaa
ENV PATH=/opt/kerdaa/bin:$PATH
WORKDIR /data
USER 65534
ENTRYPOINT ["kerdaa"]
