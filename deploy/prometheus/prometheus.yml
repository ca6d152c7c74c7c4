# For a Prometheus on the coordinator's machine. `sketchid status` prints the metrics' address.
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - alerts.yml

scrape_configs:
  - job_name: sketchid
    static_configs:
      - targets: ["127.0.0.1:7444"]
