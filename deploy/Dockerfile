# From the project's root: docker build -f deploy/Dockerfile -t stream-miner .
FROM python:3.11-slim
COPY pyproject.toml constraints.txt README.md /src/
COPY stream_miner /src/stream_miner
RUN python -m venv /opt/stream-miner \
 && /opt/stream-miner/bin/pip install --no-cache-dir --constraint /src/constraints.txt /src \
 && useradd --uid 10001 --no-create-home miner \
 && install -d -o miner -m 700 /var/lib/stream-miner /var/cache/stream-miner
USER 10001
# The cache stays writable: kernels are compiled again on another kind of processor.
ENV PATH=/opt/stream-miner/bin:$PATH \
    NUMBA_CACHE_DIR=/var/cache/stream-miner \
    STREAM_MINER_STATE_DIR=/var/lib/stream-miner/state \
    STREAM_MINER_METRICS_HOST=0.0.0.0
RUN stream-miner compile
VOLUME /var/lib/stream-miner
EXPOSE 9464
ENTRYPOINT ["stream-miner"]
CMD ["run"]
