# From the repository's root: docker build -f deploy/Dockerfile -t sketchid .
FROM python:3.14-slim

RUN --mount=type=bind,target=/source,rw pip install --no-cache-dir /source \
    && useradd --uid 1000 --create-home sketchid \
    && install -d -o sketchid -m 0700 /data

USER 1000
WORKDIR /data
ENV NUMBA_CACHE_DIR=/home/sketchid/.cache/numba
VOLUME /data
EXPOSE 7443
ENTRYPOINT ["sketchid"]
CMD ["serve", "/data/state"]
