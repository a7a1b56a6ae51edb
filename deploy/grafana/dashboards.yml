apiVersion: 1
providers:
  - {name: stream-miner, options: {path: /etc/grafana/dashboards}}
