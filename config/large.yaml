# The study for a cluster. See what it costs first:  fedbandits plan config/large.yaml
name: large
title: FedSupLinUCB at scale
seeds: 100
job_seconds: 1800  # on a cluster, cells are packed into jobs of about this long

defaults: {environment: sphere, horizon: 40000, clients: 20, dim: 25, arms: 20, noise: 0.01}

experiments:
  trade-off:
    description: The full cross of arrivals, clients and thresholds.
    figure: trade-off
    horizon: 1000000
    clients: [5, 20, 100, 1000]
    sweeps:
      - algorithm: async_fedsuplinucb
        arrival: [random, round_robin, click_leave, uniform, zipf]
        threshold: [default, 0.001, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 100]
      - algorithm: sync_fedsuplinucb
        threshold: [0.01, 0.1, default, 10, 100, 1000, 10000]

  arrivals:
    figure: over-time
    horizon: 10000000
    sweeps:
      - {algorithm: async_fedsuplinucb, arrival: [random, round_robin, click_leave, uniform, zipf]}
      - {algorithm: sync_fedsuplinucb}

  clients:
    figure: clients
    algorithm: [async_fedsuplinucb, sync_fedsuplinucb, independent]
    clients: [1, 2, 5, 10, 20, 50, 100, 200, 500, 1000]
    sweeps: [{rounds: 2000}, {horizon: 1000000}]

  constants:
    figure: constants
    horizon: 10000000
    algorithm: [async_fedsuplinucb, sync_fedsuplinucb, random]
    noise_scale: [default, 1]

  regret-rate:
    figure: worst-case
    environment: hard
    horizon: [10000, 100000, 1000000, 10000000]
    clients: 4
    dim: 8
    noise: 0.1
    rung: &ladder [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13]
    sweeps:
      - algorithm: [async_fedsuplinucb, sync_fedsuplinucb, fedlinucb, random]
        explore: [widest, guided, lenient]
      - {algorithm: async_fedsuplinucb, sync_layers: triggering}

  regret-dimension:
    figure: worst-case
    algorithm: [async_fedsuplinucb, sync_fedsuplinucb]
    environment: hard
    horizon: 1048576
    clients: 4
    dim: [2, 4, 8, 16, 32, 64]
    noise: 0.1
    rung: *ladder

  communication-growth:
    figure: growth
    algorithm: [async_fedsuplinucb, sync_fedsuplinucb]
    horizon: [10000, 30000, 100000, 300000, 1000000, 3000000, 10000000]
    sweeps:
      - {clients: 4, dim: 4, arms: 5, noise: 0.1}
      - {clients: 20}

  communication-clients:
    figure: growth
    algorithm: [async_fedsuplinucb, sync_fedsuplinucb]
    horizon: 10000000
    clients: [2, 5, 10, 20, 50, 100, 200, 500, 1000]
    dim: 4
    arms: 5
    noise: 0.1

  comparison:
    figure: comparison
    environment: [sphere, drifting, siloed, hard]
    arrival: round_robin
    horizon: 400000
    noise: [0.01, 0.3]
    explore: [widest, guided, lenient]
    sweeps:
      - algorithm: [async_fedsuplinucb, fedlinucb, async_linucb]
        sync_layers: [all, triggering]
        threshold: [default, 0.01, 0.1, 0.3, 1, 3, 10, 100]
      - algorithm: [sync_fedsuplinucb, dislinucb]
        threshold: [0.1, default, 10, 100, 1000, 10000]
      - algorithm: [linucb, suplinucb, independent_linucb, independent, random]
