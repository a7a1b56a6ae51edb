# Each has its remedy in docs/operations.md.
groups:
  - name: stream-miner
    rules:
      - alert: StreamMinerDown
        expr: >-
          up{job="stream-miner"} == 0
        for: 2m
        annotations: {summary: The daemon does not answer.}
      - alert: StreamMinerLagging
        expr: >-
          sum without (partition) (stream_miner_lag_records) > 10000
        for: 10m
        annotations: {summary: The daemon is far behind its input.}
      - alert: StreamMinerStaleResults
        expr: >-
          time() - stream_miner_last_snapshot_timestamp_seconds > 300
        for: 5m
        annotations: {summary: No snapshot has been published lately.}
      - alert: StreamMinerDeadLetters
        expr: >-
          increase(stream_miner_rejects_total[10m]) > 0
        annotations: {summary: Messages are being rejected.}
      - alert: StreamMinerQueryOverLimit
        expr: >-
          stream_miner_query_over_limit == 1
        for: 15m
        annotations: {summary: A query has no result.}
      - alert: StreamMinerCheckpointNearRetention
        expr: >-
          time() - max_over_time(stream_miner_last_checkpoint_timestamp_seconds[30d])
          > last_over_time(stream_miner_input_retention_seconds[30d]) / 2
        for: 5m
        annotations: {summary: Records that are not in the checkpoint may soon be deleted.}
