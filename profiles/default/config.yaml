# Snakemake applies this profile to every run from this folder, beside any other profile.
scheduler: greedy
# Rules only hand their job to a worker process, so they need no process of their own.
force-use-threads: true
# The workflow takes a lock that dies with its owner, and outputs are written whole or not at all.
nolock: true
rerun-incomplete: true
max-jobs-per-timespan: 1000/1s  # which the workflow takes as no limit
quiet: [reason]  # for the last rules, it would list every run
# Not `input`: on a cluster, a pack stands in for runs until they are stored. Receipts track inputs.
rerun-triggers: [mtime, params, code, software-env]
# Not `source-cache`, which Snakemake would keep in a home folder that may be full or read-only.
shared-fs-usage:
  - persistence
  - input-output
  - software-deployment
  - software-deployment-cache
  - sources
  - storage-local-copies
