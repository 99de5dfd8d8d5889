name: tuned
title: Federated Thompson sampling, fairly tuned
seeds: 5
defaults: {horizon: 2000, clients: 10, dim: 8, arms: 10, noise: 0.3}
metrics: [metrics.py:worst_client]
claims: [claims.py]

experiments:
  rivals:
    threshold: [0.1, 1, 10]
    sweeps:
      - {algorithm: thompson.py, tune: {inflation: [0.03, 0.1, 0.3, 1]}}
      - {algorithm: [fedlinucb, independent_linucb], tune: {width: [0.03, 0.1, 0.3, 1]}}

figures:
  rivals:
    experiment: rivals
    x: exchanges
    y: worst_client
    methods: {Thompson: Ours, fedlinucb: FedLinUCB, independent_linucb: Each alone}
    size: column
