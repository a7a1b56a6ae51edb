global:
  scrape_interval: 5s
rule_files: [alerts.yml]
scrape_configs:
  - job_name: stream-miner
    static_configs:
      - targets: ["miner:9464"]
