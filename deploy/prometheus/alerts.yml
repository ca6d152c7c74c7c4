groups:
  - name: sketchid
    rules:
      - alert: SketchidDown
        expr: up{job="sketchid"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: The coordinator does not answer.
          runbook: docs/runbook.md#sketchiddown

      - alert: SketchidNotReady
        expr: sketchid_ready == 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Part of the gallery cannot be searched.
          runbook: docs/runbook.md#sketchidnotready

      - alert: SketchidNodeDown
        expr: sketchid_node_up == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Node {{ $labels.node }} is down.
          runbook: docs/runbook.md#sketchidnodedown

      - alert: SketchidReplicaLagging
        expr: sketchid_replica_lag_seconds > 900
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: Shard {{ $labels.shard }} on node {{ $labels.node }} has lacked writes for 15 minutes.
          runbook: docs/runbook.md#sketchidreplicalagging

      - alert: SketchidUnsettled
        expr: sketchid_settled == 0
        for: 2h
        labels: {severity: warning}
        annotations:
          summary: Replicas have been starting, moving or away for two hours.
          runbook: docs/runbook.md#sketchidunsettled

      - alert: SketchidNoMirror
        expr: count by (job, instance) (sketchid_node_mirror) > 1 and sum by (job, instance) (sketchid_node_mirror) == 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: No other node has a current copy of the coordinator's folder.
          runbook: docs/runbook.md#sketchidnomirror

      - alert: SketchidDiskLow
        expr: sketchid_node_disk_free_bytes / sketchid_node_disk_size_bytes < 0.1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: Node {{ $labels.node }} has under 10% of its disk free.
          runbook: docs/runbook.md#sketchiddisklow

      - alert: SketchidErrors
        expr: increase(sketchid_errors_total{cause=~"disk_full|storage|internal|unavailable"}[30m]) > 0
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: Calls have failed with the cause {{ $labels.cause }}.
          runbook: docs/runbook.md#sketchiderrors

      - alert: SketchidOverloaded
        expr: rate(sketchid_errors_total{cause="busy"}[5m]) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Calls are being turned away.
          runbook: docs/runbook.md#sketchidoverloaded

      - alert: SketchidSlowSearches
        expr: histogram_quantile(0.95, rate(sketchid_search_duration_seconds_bucket[10m])) > 2
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: One search in twenty takes over 2 seconds.
          runbook: docs/runbook.md#sketchidslowsearches

      - alert: SketchidBackupOld
        expr: time() - sketchid_last_backup_timestamp_seconds > 2 * 86400 and sketchid_records > 0
        for: 1h
        labels: {severity: warning}
        annotations:
          summary: There has been no backup for two days.
          runbook: docs/runbook.md#sketchidbackupold

      - alert: SketchidCertificateExpiring
        expr: sketchid_certificate_expiry_timestamp_seconds - time() < 30 * 86400
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: The certificates expire within 30 days.
          runbook: docs/runbook.md#sketchidcertificateexpiring

      - alert: SketchidFeedSilent
        expr: time() - sketchid_last_import_timestamp_seconds > 3 * 86400
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: An agency has imported nothing for three days.
          runbook: docs/runbook.md#sketchidfeedsilent
