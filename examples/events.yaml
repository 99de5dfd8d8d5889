name: sites
title: How little can the sites communicate?
# One seed is enough: in the recorded order, these algorithms draw nothing at random.
seeds: 1

datasets:
  sites: {table: events.csv}

defaults: {data: sites, noise_scale: 0.1, explore: guided}

experiments:
  as-recorded:
    algorithm: [async_fedsuplinucb, fedlinucb, async_linucb, linucb, independent]
    threshold: [0.01, 0.1, 1, 10, 100]

  in-rounds:
    regroup: true
    algorithm: [sync_fedsuplinucb, dislinucb, linucb]
    threshold: [0.1, 1, 10, 100]
