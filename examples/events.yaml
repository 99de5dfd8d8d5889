name: sites
title: How little can the sites communicate?
# One seed is enough: in the recorded order it decides only ties.
seeds: 1

datasets:
  sites: {table: events.csv}

defaults: {data: sites, noise_scale: 0.1, explore: lenient}

experiments:
  as-recorded:
    algorithm: [async_fedsuplinucb, fedlinucb, async_linucb, linucb, independent_linucb]
    threshold: [0.01, 0.1, 1, 10, 100]

  in-rounds:
    regroup: true
    algorithm: [sync_fedsuplinucb, dislinucb, linucb, independent_linucb]
    threshold: [0.1, 1, 10, 100]
