# The default study. config/README.md explains every key. The claims find their runs by the
# experiments' names.
#
# Regret jumps at the gap where a layer stops dropping the worse arm. So each ladder of gaps has
# whole rungs, and sixteenths of a rung where pilot runs on other seeds put the worst case. Rungs
# that a first run showed to be far from the worst are left out.
name: paper
title: "[Re] Federated Linear Bandits with Finite Adversarial Actions"
description: >-
  Fan, Zhou, Tian and Shen propose FedSupLinUCB, in which clients learn one linear reward model
  together and seldom talk to their server. They bound its regret and its communication. We
  implement it from the authors' slides, test the paper's four theorems, run experiments of the
  kinds that the slides name, and compare the algorithm with its rivals on the same draws.
publish: true
seeds: 20
tune_seeds: 5

# The main setting.
defaults: {environment: sphere, horizon: 40000, clients: 20, dim: 25, arms: 20, noise: 0.01}

experiments:
  comparison:
    description: >-
      FedSupLinUCB and its nearest rivals in the main setting, and on contexts that drift from one
      subspace to the next. Clients take turns, so that all face the same pulls. Widths and ridges
      are at their defaults, so this is no advice on which method to use: equal-budgets tunes them.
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

  equal-budgets:
    description: >-
      Every method gets the same exchanges, and the same choice of width and ridge on other seeds.
      The study named field has the same comparison on drifting contexts.
    figure: budget
    arrival: round_robin
    horizon: 8000
    clients: 10
    dim: 10
    arms: 10
    noise: 0.05
    algorithm:
      - async_fedsuplinucb
      - sync_fedsuplinucb
      - fedlinucb
      - dislinucb
      - async_linucb
      - batched_linucb
      - independent_linucb
    explore: [widest, lenient]
    budget: {exchanges: [50, 200, 1000]}
    tune: {width: [0.01, 0.03, 0.1, 0.3, 1], ridge: [1, noise]}

  ridge:
    description: >-
      With the slides' ridge of 1, every width has a multiplier above 1, however small the noise.
      The layers then explore for much of the run. A ridge scaled to the noise shortens that.
    figure: exploration
    algorithm: [async_fedsuplinucb, fedlinucb, independent_linucb]
    explore: [widest, lenient]
    arrival: round_robin
    noise: [0.01, 0.1]
    ridge: [1, noise]

  trade-off:
    description: The threshold sets how often clients communicate.
    figure: trade-off
    clients: [5, 20]
    sweeps:
      - algorithm: async_fedsuplinucb
        arrival: [random, round_robin, click_leave]
        threshold: [default, 0.03, 0.1, 0.3, 1, 3, 10, 100]
      - algorithm: sync_fedsuplinucb
        threshold: [0.1, default, 10, 100, 1000, 10000]

  arrivals:
    description: >-
      Clients come in a random order, take turns, or each make all their pulls and leave.
      Thresholds are the theorems' own.
    figure: over-time
    sweeps:
      - {algorithm: [async_fedsuplinucb, independent], arrival: [random, round_robin, click_leave]}
      - {algorithm: sync_fedsuplinucb}

  clients:
    description: More clients either bring more pulls, or share a fixed number of them.
    figure: clients
    algorithm: [async_fedsuplinucb, sync_fedsuplinucb, independent, independent_linucb]
    arrival: round_robin
    clients: [1, 5, 10, 20, 40]
    sweeps:
      - {rounds: 2000}
      - {horizon: 40000}

  partial-rounds:
    description: Each client joins a round with some chance, as in the slides' model.
    figure: sweep
    algorithm: [sync_fedsuplinucb, independent]
    arrival: round_robin
    horizon: 8000
    clients: 10
    dim: 8
    arms: 10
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
    <<: &hard {environment: hard, clients: 4, dim: 8, noise: 0.1}
    sweeps:
      - sync_layers: &both [all, triggering]
        horizon: 4000
        rung: &first [0, 1, 1.0625, 1.125, 1.1875, 2, 3]
      - {sync_layers: *both, horizon: 16000, rung: &second [0, 1, 2, 2.0625, 2.125, 2.1875, 3, 4]}
      - {sync_layers: *both, horizon: 64000, rung: &third [0, 2, 3, 3.0625, 3.125, 3.1875, 4, 5]}
      - {sync_layers: *both, horizon: 256000, rung: &fourth [0, 3, 4, 4.0625, 4.125, 4.1875, 5]}
      - {algorithm: sync_fedsuplinucb, horizon: 4000, rung: *first}
      - {algorithm: sync_fedsuplinucb, horizon: 16000, rung: *second}
      - {algorithm: sync_fedsuplinucb, horizon: 64000, rung: *third}
      - {algorithm: sync_fedsuplinucb, horizon: 256000, rung: *fourth}
      - {algorithm: sync_fedsuplinucb, horizon: 256000, rung: [3.0625, 3.125, 3.1875]}
      - {explore: guided, horizon: 4000, rung: [0, 2, 4, 4.5, 4.75, 5, 5.25, 5.5, 5.75, 6, 7]}
      - {explore: guided, horizon: 16000, rung: [0, 3, 5, 5.5, 5.75, 6, 6.25, 6.5, 6.75, 7, 8]}
      - {explore: guided, horizon: 64000, rung: [0, 3, 6, 6.75, 7, 7.25, 7.5, 7.75, 8, 9]}
      - {explore: guided, horizon: 256000, rung: [0, 4, 7, 7.75, 8, 8.25, 8.5, 8.75, 9]}
      - {algorithm: random, horizon: [4000, 16000, 64000, 256000], rung: [0, 1, 2, 3]}

  regret-clients:
    description: >-
      The same adversary, with the same pulls shared among more clients. Clients that never talk
      must each learn everything. At 64 clients the theorem's asynchronous threshold is so low that
      most pulls are followed by an exchange.
    figure: worst-case
    seeds: 10
    <<: *hard
    algorithm: [async_fedsuplinucb, sync_fedsuplinucb, independent]
    arrival: round_robin
    horizon: 64000
    clients: [1, 4, 16, 64]
    sweeps:
      - {rung: [0, 1, 2, 3, 4, 5]}
      - {algorithm: [async_fedsuplinucb, sync_fedsuplinucb], rung: [3.0625, 3.125, 3.1875]}
      - {algorithm: sync_fedsuplinucb, clients: [16, 64], rung: [2.0625, 2.125, 2.1875]}
      - {algorithm: independent, clients: 1, rung: [3.0625, 3.125, 3.1875]}
      - {algorithm: independent, clients: 4, rung: [2.0625, 2.125, 2.1875]}
      - {algorithm: independent, clients: 16, rung: [1.6875, 1.75, 1.8125, 1.875]}
      - {algorithm: independent, clients: 64, rung: [0.625, 0.6875, 0.75, 0.8125]}

  regret-dimension:
    description: The same adversary, in more dimensions.
    figure: worst-case
    <<: *hard
    algorithm: [async_fedsuplinucb, sync_fedsuplinucb]
    horizon: 32768  # at least d^3
    sweeps:
      - {dim: 2, rung: [0, 2, 4, 5, 5.1875, 5.25, 5.3125, 5.375, 5.4375, 5.5, 6]}
      - {dim: 4, rung: [0, 2, 3, 3.625, 3.6875, 3.75, 3.8125, 4, 5]}
      - {dim: 8, rung: [0, 1, 2, 2.5625, 2.625, 2.6875, 2.75, 3]}
      - {dim: 16, rung: [0, 0.625, 1, 1.5625, 1.625, 1.6875, 1.75, 2]}
      - {dim: 32, rung: [0, 0.5625, 0.625, 0.6875, 0.75, 1, 2]}
      - {algorithm: random, dim: [2, 4, 8, 16, 32], rung: [0, 1, 2]}

  advantage:
    description: >-
      Each axis in turn is offered against an arm that pays nothing. An optimist must try the axis
      until its interval is narrow, and FedLinUCB's default width, which is OFUL's radius for one
      learner, grows with sqrt(d).
    figure: worst-case
    <<: &risky {seeds: 5, environment: risky, arrival: round_robin, horizon: 65536, clients: 4}
    noise: 0.03
    dim: 64
    ridge: noise
    sweeps:
      - algorithm: [async_fedsuplinucb, fedlinucb]
        dim: [8, 16, 32, 64]
        rung: &whole [0, 1, 2, 3, 4, 5, 6, 7]
      - {dim: 8, rung: [6.375, 6.5, 6.625, 6.75, 6.875, 7, 7.125, 7.25, 8]}
      - {dim: 16, rung: [1.0625, 1.125, 1.1875]}
      - {dim: [32, 64], rung: [0.0625, 0.125, 0.1875]}
      - {algorithm: fedlinucb, dim: 8, rung: [6.1875, 6.25, 6.3125, 6.375]}
      - {algorithm: fedlinucb, dim: 16, rung: [4.8125, 4.875, 4.9375]}
      - {algorithm: fedlinucb, dim: 32, rung: [3.375, 3.4375, 3.5]}
      - {algorithm: fedlinucb, rung: [1.9375, 2.0625]}
      # Three times the noise.
      - {algorithm: fedlinucb, beta: 0.09, rung: [0, 1, 2, 3, 4, 5, 5.125, 5.25, 5.375, 5.5, 6, 7]}
      - {algorithm: [async_fedsuplinucb, fedlinucb], ridge: 1, rung: *whole}
      - {ridge: 1, rung: [0.0625, 0.125]}
      - {algorithm: fedlinucb, ridge: 1, rung: [1.125, 1.1875, 1.25]}

  advantage-width:
    description: >-
      The same problem at d = 64, with each method's default width multiplied, to show where the
      advantage turns.
    figure: worst-sweep
    <<: *risky
    seeds: 3
    noise: 0.03
    dim: 64
    ridge: noise
    sweeps:
      - {width: 1, rung: [0, 0.0625, 0.125, 0.1875, 1, 2, 3, 4, 5, 6, 7]}
      - {width: [0.125, 0.25, 0.5], rung: [0, 1, 2, 2.5, 2.75, 3, 3.25, 3.5, 3.75, 4, 5]}
      - {algorithm: fedlinucb, width: 1, rung: [0, 1, 1.9375, 2, 2.0625, 3]}
      - {algorithm: fedlinucb, width: 0.5, rung: [0, 2, 2.9375, 3, 3.0625, 4]}
      - {algorithm: fedlinucb, width: 0.25, rung: [0, 2, 3, 3.9375, 4, 4.0625, 5]}
      - {algorithm: fedlinucb, width: 0.125, rung: [0, 2, 4, 4.875, 5, 5.125, 6]}
      - {ridge: 1, width: 1, rung: [0, 0.0625, 0.125, 1, 2]}
      - {algorithm: fedlinucb, ridge: 1, width: 1, rung: [0, 1, 1.125, 1.1875, 1.25, 2]}
      - {algorithm: fedlinucb, ridge: 1, width: 1.5, rung: [0, 0.5, 0.5625, 0.625, 1]}
      - {algorithm: fedlinucb, ridge: 1, width: [2, 3.5], rung: [0, 0.0625, 0.125, 0.1875, 1]}

  quiet-share:
    description: >-
      A growing share of the pulls has a hundredth of the noise. The learners are told only the
      largest noise level in advance, and that stays the same. An unweighted one that was told the
      mean variance would pass this test too.
    figure: worst-sweep
    seeds: 10
    environment: risky
    horizon: 8000
    clients: 4
    dim: 4
    noise: 0.2
    quiet_share: [0, 0.75, 0.94, 0.985]
    sweeps:
      - {weights: variance, rung: *whole}
      - {weights: variance, quiet_share: 0, rung: [2.0625, 2.125, 2.1875]}
      - {weights: variance, quiet_share: [0.75, 0.94, 0.985], rung: [5.625, 5.6875, 5.75, 5.8125]}
      - {weights: uniform, rung: [0, 1, 2, 2.6875, 2.75, 2.8125, 3, 4]}

  corruption:
    description: >-
      The first 50 rewards have their signs flipped. The plain algorithm never again tries an axis
      that looks bad at first. The robust variant caps each pull's weight and widens its intervals.
      Wide enough intervals alone also outlast this attack, at a price that corruption-widths shows.
    figure: sweep
    seeds: 60
    <<: &attacked {environment: risky, clients: 4, dim: 2, noise: 0.1}
    horizon: [8000, 32000, 128000, 512000]
    flipped: 50
    weights: [robust, uniform]

  corruption-size:
    description: >-
      The same attack, made larger. The control only widens its intervals by the corruption's bound:
      with a cap of 1, every pull keeps its whole weight.
    figure: sweep
    seeds: 10
    <<: *attacked
    horizon: 512000
    flipped: [10, 20, 40, 80]
    weights: robust
    weight_cap: [default, 1]

  corruption-dimension:
    description: >-
      One attack, in more dimensions, with the same control. Its size was chosen after pilot runs,
      to outweigh the regret that there is with no attack.
    figure: sweep
    seeds: 5
    <<: *attacked
    horizon: 2048000
    dim: [2, 4, 8, 16]
    flipped: 40
    weights: robust
    weight_cap: [default, 1]

  corruption-widths:
    description: >-
      The same 50 flips, at the worst gap. The robust variant has the theorem's width, and its
      rivals have no weights: either ever wider intervals, or a large ridge and narrow ones.
    figure: worst-sweep
    <<: *attacked
    horizon: 128000
    flipped: 50
    rung: [0, 1, 3, 4, 5, 6]
    sweeps:
      - {width: [1, 3, 4, 6]}
      - {width: 4, rung: [4.5, 4.625, 4.75]}
      - {width: 6, rung: [4.125, 4.25]}
      - {width: 0.1, ridge: 400, rung: [0, 1, 3, 5, 6, 6.25, 6.375, 6.5, 7]}
      - {width: 1, weights: robust, weight_cap: [default, 1]}
      - {width: 1, weights: robust, rung: [5.5, 5.625, 5.75]}

  price-of-robustness:
    description: >-
      Flipped rewards on an easy problem, which forgives them. Robust weights are paid for whether
      or not they are needed.
    figure: sweep
    horizon: 12000
    clients: 4
    dim: 5
    arms: 10
    noise: 0.1
    flipped: [0, 5, 15, 50, 150, 500]
    weights: [robust, uniform]

  communication-growth:
    description: >-
      A separate set of runs for each horizon, on a problem small enough to run long. The control
      keeps one threshold D, where the theorem's grows with T.
    figure: growth
    horizon: [4000, 8000, 16000, 32000, 64000, 128000, 256000, 512000, 1024000]
    clients: 4
    <<: &small {dim: 4, arms: 5, noise: 0.1}
    sweeps:
      - {algorithm: [async_fedsuplinucb, sync_fedsuplinucb]}
      - {algorithm: sync_fedsuplinucb, threshold: 100}

  communication-clients:
    description: >-
      The same small problem, shared among more clients. The run is long enough that one exchange a
      pull does not cap the growth.
    figure: growth
    <<: &long {seeds: 5, arrival: round_robin, horizon: 1024000, <<: *small}
    algorithm: [async_fedsuplinucb, sync_fedsuplinucb]
    clients: [2, 4, 8, 16]

  eager-thresholds:
    description: >-
      The controls for communication-clients. They have the theorems' thresholds at M = 2, and then
      C falls like 1/M^3 where the theorem has 1/M^2, and D like 1/M^4 where it has about 1/M^2.
    figure: none
    <<: *long
    sweeps:
      - {clients: 2, threshold: 0.25}
      - {clients: 4, threshold: 0.03125}
      - {clients: 8, threshold: 0.003906}
      - {clients: 16, threshold: 0.0004883}
      - {algorithm: sync_fedsuplinucb, clients: 2, threshold: 210000}
      - {algorithm: sync_fedsuplinucb, clients: 4, threshold: 13100}
      - {algorithm: sync_fedsuplinucb, clients: 8, threshold: 820}
      - {algorithm: sync_fedsuplinucb, clients: 16, threshold: 51.3}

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
    arrival: round_robin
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
