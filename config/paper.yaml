# The default study. config/README.md explains every key. The claims find their runs by the
# experiments' names.
name: paper
title: "[Re] Federated Linear Bandits with Finite Adversarial Actions"
description: >-
  Fan, Zhou, Tian and Shen propose FedSupLinUCB, in which clients learn one linear reward model
  together and seldom talk to their server. They bound its regret and its communication. We
  implement both of its forms from the authors' slides, test the two theorems as explicit
  inequalities and as rates, run experiments of the kinds that the slides name, and compare the
  algorithm with its rivals on the same draws.
publish: true
seeds: 20

# The main setting.
defaults: {environment: sphere, horizon: 40000, clients: 20, dim: 25, arms: 20, noise: 0.01}

experiments:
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
    algorithm: [async_fedsuplinucb, sync_fedsuplinucb, independent]
    clients: [1, 2, 5, 10, 20, 40]
    sweeps:
      - {rounds: 2000}
      - {horizon: 40000}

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
      - {algorithm: async_fedsuplinucb, explore: guided}
      - {algorithm: async_fedsuplinucb, sync_layers: triggering}

  regret-dimension:
    description: The same adversary, in more dimensions.
    figure: worst-case
    algorithm: [async_fedsuplinucb, sync_fedsuplinucb]
    environment: hard
    horizon: 32768  # at least d^3
    clients: 4
    dim: [2, 4, 8, 16, 32]
    noise: 0.1
    rung: [0, 1, 2, 3, 4, 5, 6, 7, 8]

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
      Triggering synchronises one layer, where the slides synchronise all.
    figure: over-time
    sweeps:
      - {algorithm: [async_fedsuplinucb, sync_fedsuplinucb], explore: [widest, guided]}
      - {algorithm: async_fedsuplinucb, sync_layers: triggering}

  he-et-al:
    description: The setting of the logs that He, Wang, Min and Gu published with FedLinUCB.
    figure: over-time
    algorithm: [fedlinucb, linucb]
    environment: cube
    arrival: uniform
    horizon: 30000
    clients: 15
    dim: 15
    arms: 25
    noise: 0.3
    beta: 0.5
    threshold: 1

  comparison:
    description: >-
      Every algorithm on one easy problem and three adversarial ones. Clients take turns, so that
      synchronous algorithms face the same pulls as the rest.
    figure: comparison
    environment: [sphere, drifting, siloed, hard]
    arrival: round_robin
    sweeps:
      - algorithm: [async_fedsuplinucb, fedlinucb, async_linucb]
        explore: [widest, guided]
        threshold: [default, 0.1, 1, 10]
      - algorithm: async_fedsuplinucb
        sync_layers: triggering
        threshold: [default, 0.1, 1, 10]
      - algorithm: [sync_fedsuplinucb, dislinucb]
        explore: [widest, guided]
        threshold: [0.1, default, 10, 1000]
      - algorithm: [linucb, suplinucb, independent, random]
