# Lungmark with PostgreSQL and an S3 store, on one machine. Write these in a file named .env beside this one:
#
#   LUNGMARK_PUBLIC_URL   where readers open Lungmark, through a proxy with TLS to 127.0.0.1:8000
#   DATABASE_PASSWORD     from `openssl rand -hex 24`
#   STORE_SECRET_KEY      from `openssl rand -hex 24`
#
# and any other LUNGMARK_* setting. DICOM_ADDRESS, MORE_WORKERS and NETWORK_SUBNET are optional.
name: lungmark

x-service: &service
  restart: unless-stopped
  stop_grace_period: 30s
  security_opt: [no-new-privileges:true]
  logging: {driver: local}

x-lungmark: &lungmark
  <<: *service
  build: .
  init: true
  cap_drop: [ALL]
  networks: [default, storage]
  env_file: [{path: .env, required: false}]
  environment:
    LUNGMARK_DATA_DIR: /data
    LUNGMARK_PUBLIC_URL: ${LUNGMARK_PUBLIC_URL:?Set it in .env to the address at which readers open Lungmark}
    LUNGMARK_DATABASE_URL: postgresql://lungmark:${DATABASE_PASSWORD:?Set it in .env to random letters and digits}@database/lungmark
    # The store makes the bucket at the first write.
    LUNGMARK_S3_URL: s3://lungmark
    LUNGMARK_S3_ENDPOINT: http://store:8333
    LUNGMARK_S3_ACCESS_KEY_ID: lungmark
    LUNGMARK_S3_SECRET_ACCESS_KEY: ${STORE_SECRET_KEY:?Set it in .env to random letters and digits}
    # A proxy on the host appears as this network's gateway.
    LUNGMARK_TRUSTED_PROXIES: ${LUNGMARK_TRUSTED_PROXIES:-${NETWORK_SUBNET:-172.30.86.0/24}}
  depends_on:
    database: {condition: service_healthy}
    store: {condition: service_healthy}

x-checks: &checks
  interval: 10s
  timeout: 10s
  start_period: 2m

x-worker: &worker
  <<: *lungmark
  command: [worker]
  healthcheck:
    <<: *checks
    test: [CMD-SHELL, 'find /data/worker-alive -newermt "30 seconds ago" | grep -q .']

services:
  web:
    <<: *lungmark
    command: [serve, --host, 0.0.0.0, --no-worker]
    ports: ["127.0.0.1:8000:8000"]
    volumes: [web-scratch:/data]
    healthcheck:
      <<: *checks
      test:
        - CMD
        - python
        - -c
        - import http.client as h; c = h.HTTPConnection("127.0.0.1", 8000); c.request("GET", "/ready"); exit(c.getresponse().status != 200)

  worker:
    <<: *worker
    # For a PACS to reach the listener, set DICOM_ADDRESS to this machine's address on its network.
    ports: ["${DICOM_ADDRESS:-127.0.0.1}:11112:11112"]
    volumes: [worker-scratch:/data]

  # Each gets a /data of its own from the image.
  more-workers:
    <<: *worker
    # No PACS can reach them, so they must not report that the site is listening.
    command: [worker, --no-listener]
    scale: ${MORE_WORKERS:-0}

  database:
    <<: *service
    image: postgres:17-bookworm
    command: [postgres, -c, max_connections=300]
    shm_size: 256mb
    networks: [storage]
    environment:
      POSTGRES_USER: lungmark
      POSTGRES_PASSWORD: ${DATABASE_PASSWORD:?Set it in .env to random letters and digits}
      POSTGRES_INITDB_ARGS: --data-checksums
    volumes: [database:/var/lib/postgresql/data]
    healthcheck:
      <<: *checks
      # While it makes the database, the image runs a server that answers only on its socket.
      test: [CMD, pg_isready, --host=127.0.0.1, --username=lungmark]

  store:
    <<: *service
    image: chrislusf/seaweedfs:4.18
    command:
      - server
      - -master.telemetry=false
      # The master, filer and volume server ask for no credentials.
      - -ip=127.0.0.1
      - -s3
      # This also opens the gateway's gRPC port, 18333, which asks for none: let nothing else join `storage`.
      - -s3.ip.bind=0.0.0.0
      - -s3.port.iceberg=0
      - -s3.iam=false
      # As many volumes as the disk holds.
      - -volume.max=0
      - -volume.preStopSeconds=0
    networks: [storage]
    environment:
      AWS_ACCESS_KEY_ID: lungmark
      AWS_SECRET_ACCESS_KEY: ${STORE_SECRET_KEY:?Set it in .env to random letters and digits}
      # It would otherwise claim 7 GB at a time.
      WEED_MASTER_VOLUME_GROWTH_COPY_1: 1
    volumes: [store:/data]
    depends_on:
      synchronous-writes: {condition: service_completed_successfully}
    healthcheck:
      <<: *checks
      test: [CMD, curl, -fsS, --fail-early, --noproxy, "*", "http://127.0.0.1:{8080,8888,8333}/healthz"]

  # This SeaweedFS acknowledges an S3 write while it is still in memory, and has no setting against that.
  # So the file system, which must be ext4 or XFS, is told to finish each write before it returns.
  synchronous-writes:
    # For its chattr, which images of a later Debian lack.
    image: postgres:17-bookworm
    entrypoint: [chattr, -R, +S, /store]
    network_mode: none
    volumes: [store:/store]

networks:
  default:
    ipam:
      config: [{subnet: "${NETWORK_SUBNET:-172.30.86.0/24}"}]
  storage:
    internal: true

volumes:
  database:
  store:
  web-scratch:
  worker-scratch:
