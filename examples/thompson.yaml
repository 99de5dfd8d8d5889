name: thompson
title: Federated Thompson sampling against its rivals
seeds: 5
defaults: {horizon: 4000, clients: 10, dim: 8, arms: 10, noise: 0.3}

experiments:
  rivals:
    algorithm: [thompson.py, fedlinucb, async_fedsuplinucb, independent_linucb]
    threshold: [default, 0.1, 1, 10]
    parameters: {inflation: [1, 3]}
