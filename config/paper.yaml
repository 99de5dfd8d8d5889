# The default study. config/README.md explains every key. The claims find their runs by the
# experiments' names.
name: paper
title: "[Re] Federated Linear Bandits with Finite Adversarial Actions"
description: >-
  Fan, Zhou, Tian and Shen propose FedSupLinUCB, in which clients learn one linear reward model
  together and seldom talk to their server. They bound its regret and its communication. We
  implement it from the authors' slides, test the paper's four theorems, run experiments of the
  kinds that the slides name, and compare the algorithm with its rivals on the same draws.
publish: true
seeds: 20

# The main setting.
defaults: {environment: sphere, horizon: 40000, clients: 20, dim: 25, arms: 20, noise: 0.01}

experiments:
  comparison:
    description: >-
      FedSupLinUCB and its nearest rivals in the main setting, and on contexts that drift from one
      subspace to the next. A fixed schedule exchanges mostly at the start, so it misses what comes
      later; a trigger fires whenever there is news. Clients take turns, so that synchronous
      algorithms face the same pulls as the rest. The study named field has every algorithm.
    figure: comparison
    environment: [sphere, drifting]
    rank: 5
    arrival: round_robin
    sweeps:
      - algorithm: [async_fedsuplinucb, fedlinucb]
        explore: [widest, guided, lenient]
        threshold: [default, 0.1, 1, 10]
      - algorithm: sync_fedsuplinucb
        explore: [widest, guided]
        threshold: [0.1, default, 10, 1000]
      - {algorithm: batched_linucb, batches: [4, 8, 16, 64]}
      - algorithm: [linucb, independent_linucb, independent, random]

  trade-off:
    description: The threshold sets how often clients communicate.
    figure: trade-off
    clients: [5, 20]
    sweeps:
      - algorithm: async_fedsuplinucb
        arrival: [random, round_robin, click_leave]
        threshold: [default, 0.01, 0.03, 0.1, 0.3, 1, 3, 10, 100]
      - algorithm: sync_fedsuplinucb
        threshold: [0.1, default, 10, 100, 1000, 10000]

  arrivals:
    description: >-
      Clients come in a random order, take turns, or each make all their pulls and leave.
      Thresholds are the theorems' own.
    figure: over-time
    sweeps:
      - {algorithm: async_fedsuplinucb, arrival: [random, round_robin, click_leave]}
      - {algorithm: sync_fedsuplinucb}

  clients:
    description: More clients either bring more pulls, or share a fixed number of them.
    figure: clients
    algorithm: [async_fedsuplinucb, sync_fedsuplinucb, independent, independent_linucb]
    clients: [1, 2, 5, 10, 20, 40]
    sweeps:
      - {rounds: 2000}
      - {horizon: 40000}

  partial-rounds:
    description: Each client joins a round with some chance, as in the slides' model.
    figure: sweep
    algorithm: sync_fedsuplinucb
    <<: &medium {horizon: 8000, clients: 10, dim: 8, arms: 10}
    noise: 0.1
    participation: [1, 0.5, 0.1]

  constants:
    description: The slides' confidence widths, against widths scaled to the true noise.
    figure: constants
    algorithm: [async_fedsuplinucb, sync_fedsuplinucb, random]
    noise_scale: [default, 1]

  regret-rate:
    description: >-
      The adversary offers two opposite arms on one axis at a time, and picks the gap between them
      that hurts most.
    figure: worst-case
    environment: hard
    horizon: [4000, 16000, 64000, 256000]
    clients: 4
    dim: 8
    noise: 0.1
    # Down to gaps too narrow to cost much, so that the worst one is inside the ladder.
    rung: [0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11]
    sweeps:
      - {algorithm: [async_fedsuplinucb, sync_fedsuplinucb, fedlinucb, random]}
      - {algorithm: async_fedsuplinucb, explore: [guided, lenient]}
      - {algorithm: async_fedsuplinucb, sync_layers: triggering}

  regret-dimension:
    description: The same adversary, in more dimensions.
    figure: worst-case
    algorithm: [async_fedsuplinucb, sync_fedsuplinucb, random]
    environment: hard
    horizon: 32768  # at least d^3
    clients: 4
    dim: [2, 4, 8, 16, 32]
    noise: 0.1
    rung: [0, 1, 2, 3, 4, 5, 6, 7, 8]

  advantage:
    description: >-
      Each axis in turn is offered against an arm that pays nothing. An optimist must try the axis
      until its interval is narrow, and FedLinUCB's intervals are sqrt(d) times wider than
      FedSupLinUCB's.
    figure: worst-case
    seeds: 5
    environment: risky
    arrival: round_robin
    horizon: 65536
    clients: 4
    dim: [8, 16, 32, 64]
    noise: 0.03
    rung: [0, 1, 2, 3, 4, 5, 6, 7]
    sweeps:
      - {algorithm: [async_fedsuplinucb, sync_fedsuplinucb, fedlinucb], ridge: noise}
      - {algorithm: fedlinucb, ridge: noise, beta: 0.09}  # three times the noise
      - {algorithm: [async_fedsuplinucb, fedlinucb, random]}

  variance:
    description: >-
      The algorithm knows only that the noise is at most 1. With variance weights it is also told
      each pull's noise level.
    figure: worst-case
    environment: risky
    horizon: 8000
    clients: 4
    dim: 4
    noise: [0.0125, 0.025, 0.05, 0.1, 0.2]
    noise_scale: 1
    rung: [0, 1, 2, 3, 4, 5, 6, 7, 8]
    weights: [variance, uniform]

  quiet-pulls:
    description: Half of the pulls have a hundredth of the noise, which only variance weights can use.
    figure: over-time
    algorithm: [async_fedsuplinucb, fedlinucb]
    <<: *medium
    noise: 1
    quiet_share: 0.5
    weights: [variance, uniform]

  corruption:
    description: >-
      The first rewards have their signs flipped. Without robust weights, an axis that looks bad
      at first is never tried again.
    figure: sweep
    seeds: 100
    environment: risky
    horizon: 16000
    clients: 4
    dim: 2
    noise: 0.1
    flipped: [25, 50, 100, 200]
    weights: [robust, uniform]

  price-of-robustness:
    description: >-
      The same attack on an easy problem, which forgives it. Robust weights are paid for whether or
      not they are needed.
    figure: sweep
    horizon: 12000
    clients: 4
    dim: 5
    arms: 10
    noise: 0.1
    flipped: [0, 5, 15, 50, 150, 500]
    weights: [robust, uniform]

  communication-growth:
    description: A separate set of runs for each horizon, on a problem small enough to run long.
    figure: growth
    algorithm: [async_fedsuplinucb, sync_fedsuplinucb]
    horizon: [4000, 8000, 16000, 32000, 64000, 128000, 256000, 512000, 1024000]
    clients: 4
    <<: &small {dim: 4, arms: 5, noise: 0.1}

  communication-clients:
    description: The same small problem, shared among more clients.
    figure: growth
    algorithm: [async_fedsuplinucb, sync_fedsuplinucb]
    horizon: 32000
    clients: [2, 4, 8, 16, 32]
    <<: *small

  coverage:
    description: >-
      The regret bounds rest on every confidence interval holding. The control assumes far less
      noise than there is.
    figure: coverage
    seeds: 100
    algorithm: [async_fedsuplinucb, sync_fedsuplinucb]
    horizon: 4000
    clients: 4
    <<: *small
    sweeps:
      - {noise: [0.1, 1]}
      - {noise: 1, noise_scale: 0.01}

  extensions:
    description: >-
      Guided exploration pulls the most promising wide arm, where the slides pull the widest.
      Lenient exploration also considers arms that are only half as wide. Triggering synchronises
      one layer, where the slides synchronise all.
    figure: over-time
    sweeps:
      - {algorithm: [async_fedsuplinucb, sync_fedsuplinucb], explore: [widest, guided, lenient]}
      - {algorithm: async_fedsuplinucb, sync_layers: triggering}
      - {algorithm: [fedlinucb, independent_linucb]}

  he-et-al:
    description: The setting of the logs that He, Wang, Min and Gu published with FedLinUCB.
    figure: over-time
    environment: cube
    arrival: uniform
    horizon: 30000
    clients: 15
    dim: 15
    arms: 25
    noise: 0.3
    beta: 0.5
    sweeps:
      - {algorithm: [fedlinucb, linucb], threshold: 1}
      - {algorithm: async_linucb, threshold: 5}

  cw-oful:
    description: The setting of the numbers that He, Zhou, Zhang and Gu published with CW-OFUL.
    figure: sweep
    seeds: 100
    algorithm: linucb
    environment: cube
    horizon: 10000
    clients: 1
    dim: 5
    noise: 0.1
    flipped: [0, 100, 450]
    sweeps:
      - {beta: [1, 0]}
      - {beta: 1.5, weights: robust, weight_cap: 0.2}
