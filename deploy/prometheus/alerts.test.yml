# Each alert is quiet while all is well, and fires once it is not.
rule_files: [alerts.yml]
tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="stream-miner"}', values: '1x20 0x60'}
    alert_rule_test:
      - {eval_time: 19m, alertname: StreamMinerDown}
      - eval_time: 70m
        alertname: StreamMinerDown
        exp_alerts:
          - exp_labels: {"job": "stream-miner"}
            exp_annotations: {summary: The daemon does not answer.}
  - interval: 1m
    input_series:
      - {series: 'stream_miner_lag_records{partition="0"}', values: '0x20 20000x60'}
    alert_rule_test:
      - {eval_time: 19m, alertname: StreamMinerLagging}
      - eval_time: 70m
        alertname: StreamMinerLagging
        exp_alerts:
          - exp_labels: {}
            exp_annotations: {summary: The daemon is far behind its input.}
  - interval: 1m
    input_series:
      - {series: 'stream_miner_last_snapshot_timestamp_seconds', values: '0+60x20 1200x60'}
    alert_rule_test:
      - {eval_time: 19m, alertname: StreamMinerStaleResults}
      - eval_time: 70m
        alertname: StreamMinerStaleResults
        exp_alerts:
          - exp_labels: {}
            exp_annotations: {summary: No snapshot has been published lately.}
  - interval: 1m
    input_series:
      - {series: 'stream_miner_rejects_total', values: '0x20 1+1x60'}
    alert_rule_test:
      - {eval_time: 19m, alertname: StreamMinerDeadLetters}
      - eval_time: 70m
        alertname: StreamMinerDeadLetters
        exp_alerts:
          - exp_labels: {}
            exp_annotations: {summary: Messages are being rejected.}
  - interval: 1m
    input_series:
      - {series: 'stream_miner_query_over_limit{query="bundles"}', values: '0x20 1x60'}
    alert_rule_test:
      - {eval_time: 19m, alertname: StreamMinerQueryOverLimit}
      - eval_time: 70m
        alertname: StreamMinerQueryOverLimit
        exp_alerts:
          - exp_labels: {"query": "bundles"}
            exp_annotations: {summary: A query has no result.}
  - interval: 1m
    input_series:
      - {series: 'stream_miner_last_checkpoint_timestamp_seconds', values: '0+60x20'}
      - {series: 'stream_miner_input_retention_seconds', values: '3600x20'}
    alert_rule_test:
      - {eval_time: 19m, alertname: StreamMinerCheckpointNearRetention}
      - eval_time: 70m
        alertname: StreamMinerCheckpointNearRetention
        exp_alerts:
          - exp_labels: {}
            exp_annotations: {summary: Records that are not in the checkpoint may soon be deleted.}
