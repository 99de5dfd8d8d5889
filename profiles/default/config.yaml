# Snakemake applies this profile to every run from this folder, beside any other profile.
scheduler: greedy
# Rules only hand their job to a worker process, so they need no process of their own.
force-use-threads: true
# The workflow takes a lock that dies with its owner, and outputs are written whole or not at all.
nolock: true
rerun-incomplete: true
max-jobs-per-timespan: 1000/1s  # which the workflow takes as no limit
quiet: [reason]  # for the last rules, it would list every run
