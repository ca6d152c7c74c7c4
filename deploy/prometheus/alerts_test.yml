# promtool test rules alerts_test.yml
# Each alert is silent while all is well, and fires once its condition has lasted.
rule_files: [alerts.yml]
evaluation_interval: 1m

tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="sketchid"}', values: 1x10 0x40}
    alert_rule_test:
      - {alertname: SketchidDown, eval_time: 10m}
      - alertname: SketchidDown
        eval_time: 45m
        exp_alerts:
          - exp_labels: {severity: critical, job: sketchid}
            exp_annotations:
              summary: The coordinator does not answer.
              runbook: docs/runbook.md#sketchiddown

  - interval: 1m
    input_series:
      - {series: 'sketchid_ready', values: 1x10 0x40}
    alert_rule_test:
      - {alertname: SketchidNotReady, eval_time: 10m}
      - alertname: SketchidNotReady
        eval_time: 45m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations:
              summary: Part of the gallery cannot be searched.
              runbook: docs/runbook.md#sketchidnotready

  - interval: 1m
    input_series:
      - {series: 'sketchid_node_up{node="b"}', values: 1x10 0x40}
    alert_rule_test:
      - {alertname: SketchidNodeDown, eval_time: 10m}
      - alertname: SketchidNodeDown
        eval_time: 45m
        exp_alerts:
          - exp_labels: {severity: warning, node: b}
            exp_annotations:
              summary: Node b is down.
              runbook: docs/runbook.md#sketchidnodedown

  - interval: 1m
    input_series:
      - {series: 'sketchid_replica_lag_seconds{node="b",shard="0/2"}', values: 0x10 60+60x40}
    alert_rule_test:
      - {alertname: SketchidReplicaLagging, eval_time: 10m}
      - alertname: SketchidReplicaLagging
        eval_time: 45m
        exp_alerts:
          - exp_labels: {severity: warning, node: b, shard: 0/2}
            exp_annotations:
              summary: Shard 0/2 on node b has lacked writes for 15 minutes.
              runbook: docs/runbook.md#sketchidreplicalagging

  - interval: 1m
    input_series:
      - {series: 'sketchid_settled', values: 1x10 0x200}
    alert_rule_test:
      - {alertname: SketchidUnsettled, eval_time: 10m}
      - alertname: SketchidUnsettled
        eval_time: 200m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: Replicas have been starting, moving or away for two hours.
              runbook: docs/runbook.md#sketchidunsettled

  - interval: 1m
    input_series:
      - {series: 'sketchid_node_mirror{node="a"}', values: 0x50}
      - {series: 'sketchid_node_mirror{node="b"}', values: 1x10 0x40}
    alert_rule_test:
      - {alertname: SketchidNoMirror, eval_time: 10m}
      - alertname: SketchidNoMirror
        eval_time: 45m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: No other node has a current copy of the coordinator's folder.
              runbook: docs/runbook.md#sketchidnomirror

  - interval: 1m
    input_series:
      - {series: 'sketchid_node_disk_free_bytes{node="b"}', values: 50x10 5x40}
      - {series: 'sketchid_node_disk_size_bytes{node="b"}', values: 100x50}
    alert_rule_test:
      - {alertname: SketchidDiskLow, eval_time: 10m}
      - alertname: SketchidDiskLow
        eval_time: 45m
        exp_alerts:
          - exp_labels: {severity: warning, node: b}
            exp_annotations:
              summary: Node b has under 10% of its disk free.
              runbook: docs/runbook.md#sketchiddisklow

  - interval: 1m
    input_series:
      - {series: 'sketchid_errors_total{cause="storage"}', values: 0x10 1+1x40}
      - {series: 'sketchid_errors_total{cause="bad_request"}', values: 0+1x50}
    alert_rule_test:
      - {alertname: SketchidErrors, eval_time: 10m}
      - alertname: SketchidErrors
        eval_time: 45m
        exp_alerts:
          - exp_labels: {severity: warning, cause: storage}
            exp_annotations:
              summary: Calls have failed with the cause storage.
              runbook: docs/runbook.md#sketchiderrors

  - interval: 1m
    input_series:
      - {series: 'sketchid_errors_total{cause="busy"}', values: 0x10 1+1x40}
    alert_rule_test:
      - {alertname: SketchidOverloaded, eval_time: 10m}
      - alertname: SketchidOverloaded
        eval_time: 45m
        exp_alerts:
          - exp_labels: {severity: warning, cause: busy}
            exp_annotations:
              summary: Calls are being turned away.
              runbook: docs/runbook.md#sketchidoverloaded

  - interval: 1m
    input_series:
      - {series: 'sketchid_search_duration_seconds_bucket{le="1.25"}', values: 0+10x10 100x40}
      - {series: 'sketchid_search_duration_seconds_bucket{le="5.0"}', values: 0+10x50}
      - {series: 'sketchid_search_duration_seconds_bucket{le="+Inf"}', values: 0+10x50}
    alert_rule_test:
      - {alertname: SketchidSlowSearches, eval_time: 10m}
      - alertname: SketchidSlowSearches
        eval_time: 45m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: One search in twenty takes over 2 seconds.
              runbook: docs/runbook.md#sketchidslowsearches

  - interval: 1m
    input_series:
      - {series: 'sketchid_last_backup_timestamp_seconds', values: 0x10 -200000x200}
      - {series: 'sketchid_records', values: 5x210}
    alert_rule_test:
      - {alertname: SketchidBackupOld, eval_time: 10m}
      - alertname: SketchidBackupOld
        eval_time: 200m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: There has been no backup for two days.
              runbook: docs/runbook.md#sketchidbackupold

  - interval: 1m
    input_series:
      - {series: 'sketchid_certificate_expiry_timestamp_seconds', values: 2593000x50}
    alert_rule_test:
      - {alertname: SketchidCertificateExpiring, eval_time: 10m}
      - alertname: SketchidCertificateExpiring
        eval_time: 45m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: The certificates expire within 30 days.
              runbook: docs/runbook.md#sketchidcertificateexpiring

  - interval: 1m
    input_series:
      - {series: 'sketchid_last_import_timestamp_seconds{agency="north"}', values: -258000x50}
    alert_rule_test:
      - {alertname: SketchidFeedSilent, eval_time: 10m}
      - alertname: SketchidFeedSilent
        eval_time: 45m
        exp_alerts:
          - exp_labels: {severity: warning, agency: north}
            exp_annotations:
              summary: An agency has imported nothing for three days.
              runbook: docs/runbook.md#sketchidfeedsilent
