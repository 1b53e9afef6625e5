FROM python:3.11-slim-bookworm AS base

FROM base AS build
# PyPI's own PyTorch brings gigabytes of GPU libraries.
ARG TORCH_INDEX_URL=https://download.pytorch.org/whl/cpu
ENV PIP_NO_CACHE_DIR=1
RUN python -m venv /opt/lungmark \
    && /opt/lungmark/bin/pip install --no-deps --index-url "$TORCH_INDEX_URL" torch==2.13.0
COPY . /source
RUN /opt/lungmark/bin/pip install /source torch==2.13.0 \
    && cd /opt/lungmark/lib/python3.11/site-packages \
    && rm -rf torch/include torch/test

FROM base
RUN useradd --uid 10001 --create-home lungmark && install -d -o lungmark -g lungmark -m 700 /data
COPY --from=build /opt/lungmark /opt/lungmark
ENV PATH=/opt/lungmark/bin:$PATH LUNGMARK_DATA_DIR=/data PYTHONUNBUFFERED=1
USER 10001
WORKDIR /data
VOLUME /data
EXPOSE 8000 11112
ENTRYPOINT ["lungmark"]
CMD ["serve", "--host", "0.0.0.0"]
