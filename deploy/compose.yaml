# A trial on one machine: STREAM_MINER_TOKEN=$(openssl rand -hex 16) docker compose -f deploy/compose.yaml up
name: stream-miner
x-miner: &miner
  image: stream-miner
  build: {context: .., dockerfile: deploy/Dockerfile}
  restart: unless-stopped
  depends_on: [kafka]
services:
  kafka:
    image: apache/kafka:4.1.0
    environment:
      KAFKA_NODE_ID: 1
      KAFKA_PROCESS_ROLES: broker,controller
      KAFKA_LISTENERS: PLAINTEXT://:9092,CONTROLLER://:9093
      KAFKA_ADVERTISED_LISTENERS: PLAINTEXT://kafka:9092
      KAFKA_CONTROLLER_LISTENER_NAMES: CONTROLLER
      KAFKA_CONTROLLER_QUORUM_VOTERS: 1@kafka:9093
      KAFKA_LISTENER_SECURITY_PROTOCOL_MAP: CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT
      KAFKA_OFFSETS_TOPIC_REPLICATION_FACTOR: 1
      KAFKA_LOG_DIRS: /var/lib/kafka/data
    volumes: ["kafka:/var/lib/kafka/data"]
  miner:
    <<: *miner
    command: [run, --brokers, "kafka:9092", --window, "14000", --group-by, group]
    environment:
      STREAM_MINER_TOKEN: ${STREAM_MINER_TOKEN:?choose a token of 16 characters or more for the page}
    ports: ["127.0.0.1:9464:9464"]
    volumes: ["state:/var/lib/stream-miner"]
    mem_limit: 2g
    stop_grace_period: 60s
  feeder:
    <<: *miner
    command: [demo, --brokers, "kafka:9092", --topic, baskets]
  prometheus:
    image: prom/prometheus:v3.5.0
    ports: ["127.0.0.1:9090:9090"]
    volumes: ["./prometheus:/etc/prometheus:ro"]
  grafana:
    image: grafana/grafana:12.1.0
    ports: ["127.0.0.1:3000:3000"]
    environment:
      GF_AUTH_ANONYMOUS_ENABLED: "true"
      GF_SECURITY_ADMIN_PASSWORD: ${STREAM_MINER_TOKEN}
    volumes:
      - ./grafana/datasource.yml:/etc/grafana/provisioning/datasources/prometheus.yml:ro
      - ./grafana/dashboards.yml:/etc/grafana/provisioning/dashboards/stream-miner.yml:ro
      - ./grafana/dashboard.json:/etc/grafana/dashboards/stream-miner.json:ro
volumes:
  kafka:
  state:
