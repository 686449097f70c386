# `sinepost run --slurm` uses this. Give the site's own options after --, such as
# --default-resources slurm_account=NAME slurm_partition=NAME
executor: slurm
jobs: 32
latency-wait: 60
config:
  - shards=16
