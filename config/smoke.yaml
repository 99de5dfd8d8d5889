# The default study's path in about a minute. It is too small for its verdicts to mean much.
name: smoke
title: A smoke test of the workflow
seeds: 3

defaults: {horizon: 2000, clients: 4, dim: 4, arms: 5, noise: 0.1}

experiments:
  trade-off:
    figure: trade-off
    sweeps:
      - algorithm: async_fedsuplinucb
        arrival: [random, click_leave]
        threshold: [default, 1, 100]
      - {algorithm: sync_fedsuplinucb, threshold: [0.1, default, 1000]}

  arrivals:
    figure: over-time
    sweeps:
      - {algorithm: async_fedsuplinucb, arrival: [random, round_robin, click_leave]}
      - {algorithm: sync_fedsuplinucb}

  clients:
    figure: clients
    algorithm: [async_fedsuplinucb, independent]
    clients: [1, 2, 4]
    sweeps: [{rounds: 500}, {horizon: 2000}]

  constants:
    figure: constants
    algorithm: [async_fedsuplinucb, independent_linucb, random]
    noise_scale: [default, 1]

  regret-rate:
    figure: worst-case
    algorithm: [async_fedsuplinucb, random]
    environment: hard
    horizon: [1000, 16000]
    rung: [0, 2, 4]

  communication-growth:
    figure: growth
    algorithm: [async_fedsuplinucb, sync_fedsuplinucb]
    horizon: [1000, 4000, 16000, 64000]

  coverage:
    figure: coverage
    seeds: 40
    noise: 1
    noise_scale: [default, 0.01]

  comparison:
    figure: comparison
    environment: [sphere, siloed]
    algorithm: [async_fedsuplinucb, fedlinucb, dislinucb, linucb, random]
    arrival: round_robin
    threshold: [default, 10]
