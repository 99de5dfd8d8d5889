executor: slurm
jobs: 200
local-cores: 2
# Each attempt asks for twice the memory and time of the one before, within the partition's limits.
retries: 2
latency-wait: 60
# sacct, the plugin's default, waits for ever on a cluster without an accounting database.
slurm-status-command: squeue
default-resources:
  disk_mb: 1000
  # slurm_account: my-lab
  # slurm_partition: short
