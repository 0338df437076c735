# For "tappet up". With roles on their own machines, list every control plane, and each worker's and gateway's --metrics.
global:
  scrape_interval: 15s

rule_files: [alerts.yml]

scrape_configs:
  - job_name: tappet
    static_configs:
      - targets: ["127.0.0.1:7070"]
