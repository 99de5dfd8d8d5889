# A study to start from.
#   fedbandits list                            the algorithms, environments and their keys
#   fedbandits plan THIS_FILE                  check it, and see what it costs
#   fedbandits reproduce --configfile THIS_FILE

name: my-study  # results go to results/my-study/
title: My study
seeds: 10  # raise it later: only the new seeds are simulated

# Every experiment starts from these.
defaults:
  environment: sphere  # or cube, hard, risky, drifting, siloed, or your own .py file
  horizon: 10000  # T, pulls in all; a multiple of clients for synchronous algorithms
  clients: 10  # M
  dim: 10  # d
  arms: 10  # K
  noise: 0.1

# An experiment is one figure. Lists are crossed, and a key is skipped where it does not apply.
experiments:
  thresholds:
    description: How regret and communication move with the threshold.
    algorithm: [async_fedsuplinucb, fedlinucb, independent_linucb]  # or your own .py file
    explore: [widest, lenient]
    threshold: [default, 0.1, 1, 10]

  arrivals:
    figure: over-time
    sweeps:  # the union of several crosses
      - {algorithm: async_fedsuplinucb, arrival: [random, click_leave]}
      - {algorithm: sync_fedsuplinucb}

#  on-my-data:
#    data: sites
#    horizon: default  # all the events, and not the horizon above
#    algorithm: [fedlinucb, linucb, independent_linucb, random]
#    noise_scale: 0.1  # the noise in data is unknown, so it must be given
#    threshold: [0.01, 0.1, 1, 10]
#
# datasets:
#   sites: {table: events.csv}  # columns event, client, reward, and the features
