name: field
title: The field of federated linear bandits
description: >-
  When does federating pay, and what does it give away? These experiments go beyond the theorems'
  conditions. Unless one says otherwise, each method gets the same choice of width and ridge, on
  other seeds than those reported.
publish: true
seeds: 20
tune_seeds: 5
metrics: [../examples/eavesdropper.py:given_away]

# The main setting.
defaults: {environment: sphere, horizon: 40000, clients: 20, dim: 25, arms: 20, noise: 0.01}

experiments:
  comparison:
    description: >-
      The contexts drift from one subspace to the next, and every method gets the same exchanges.
      The default study's experiment equal-budgets has the same comparison on random contexts.
    figure: budget
    environment: drifting
    horizon: 8000
    clients: 10
    dim: 10
    arms: 10
    noise: 0.05
    arrival: round_robin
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
    tune: &grid {width: [0.01, 0.03, 0.1, 0.3, 1], ridge: [1, noise]}

  heterogeneity:
    description: >-
      Each client's theta is pushed away from the shared one, and its regret is on its own. Sharing
      then learns an average that suits nobody. These 10 clients have 800 pulls each.
    figure: sweep
    <<: &medium {horizon: 8000, clients: 10, dim: 8, arms: 10, noise: 0.1}
    algorithm: [fedlinucb, independent_linucb]
    threshold: 0.1
    heterogeneity: [0, 0.03, 0.1, 0.15, 0.3, 1]
    tune: *grid

  personal:
    description: >-
      These 40 clients have only 200 pulls each. A personal client decides from its own data how far
      to trust the others, and has the same trigger as a plain one.
    figure: sweep
    horizon: 8000
    clients: 40
    dim: 8
    arms: 10
    noise: 0.1
    heterogeneity: [0, 0.03, 0.1, 0.3, 1]
    sweeps:
      - {algorithm: fedlinucb, threshold: 0.1, personal: [false, true]}
      - {algorithm: independent_linucb}
    tune: *grid

  exposure:
    description: >-
      An upload with one pull in a layer gives that pull away. The measure is the share of all
      pulls that an eavesdropper recovers exactly. Widths are at their defaults.
    figure: sweep
    measure: given_away
    measure_label: the share of pulls given away
    seeds: 5
    algorithm: [async_fedsuplinucb, fedlinucb]
    channel: ../examples/eavesdropper.py
    threshold: [0.0025, 0.01, 0.1, 1, 10]  # the first is the theorem's

  privacy:
    description: >-
      Many clients in few dimensions, with noise on every upload. Learning alone sends nothing, so
      it is the baseline to beat.
    figure: sweep
    horizon: 100000
    clients: 100
    dim: 5
    arms: 10
    noise: 0.3
    <<: &private
      arrival: round_robin
      tune: *grid
      sweeps:
        - {algorithm: batched_linucb, batches: 8, privacy_epsilon: [1, 3, 10]}
        - {algorithm: independent_linucb}

  privacy-with-few-clients:
    description: The same, with a tenth of the clients, in more dimensions and with less noise.
    figure: sweep
    <<: [*medium, *private]

  elimination:
    description: >-
      The arms never change, so the server can plan every pull and hear only sums. Its rivals are
      tuned, and send what their default thresholds ask for. Elimination has nothing to tune.
    figure: comparison
    <<: &eliminating
      environment: fixed
      arrival: round_robin
      algorithm: [phased_elimination, dislinucb, async_linucb, independent_linucb]
      tune: *grid

  elimination-budgets:
    description: Fixed arms again, with the same scalars for every method, at two levels of noise.
    figure: budget
    <<: [*eliminating, *medium]
    noise: [0.01, 0.3]
    budget: {scalars: [3000, 30000]}

  tuned:
    description: >-
      Every algorithm at its default threshold, with the central learners as yardsticks. Their
      communication differs widely, so this gives no advice on which method to use.
    figure: comparison
    <<: *medium
    arrival: round_robin
    algorithm:
      - async_fedsuplinucb
      - sync_fedsuplinucb
      - fedlinucb
      - dislinucb
      - async_linucb
      - linucb
      - suplinucb
      - independent
      - independent_linucb
      - random
    explore: [widest, lenient]
    tune: *grid

  loss:
    description: >-
      Each exchange fails with some chance, and the client keeps its pulls for the next.
      Widths are at their defaults, so this gives no advice on which method to use.
    figure: sweep
    <<: *medium
    algorithm: [async_fedsuplinucb, sync_fedsuplinucb, fedlinucb, dislinucb, independent_linucb]
    arrival: round_robin
    loss: [0, 0.3, 0.6, 0.9, 0.99]

  delay:
    description: >-
      Each download arrives so many pulls late. Meanwhile its client decides from what it had, and
      sends nothing. Each protocol gets 200 exchanges.
    figure: sweep
    <<: *medium
    algorithm: [fedlinucb, dislinucb, async_linucb, independent_linucb]
    arrival: round_robin
    delay: [0, 100, 1000]
    budget: {exchanges: 200}
    tune: *grid

  bits:
    description: >-
      The quantiser rounds each number of an upload to 8 bits, or to the precision given. Downloads
      are sent in full, so at most half of the bits can be saved.
      Widths are at their defaults, so this gives no advice on which method to use.
    figure: trade-off
    <<: *medium
    algorithm: [async_fedsuplinucb, fedlinucb]
    explore: lenient
    threshold: [0.1, 1, 10, 100]
    channel: [default, ../examples/quantiser.py]
    parameters: {precision: [2, 4, 8]}

  switches:
    description: >-
      Theta is drawn afresh so many times, and nobody is told. Only the example that discounts old
      pulls is built for that.
      Widths are at their defaults, so this gives no advice on which method to use.
    figure: sweep
    <<: *medium
    algorithm: [async_fedsuplinucb, fedlinucb, ../examples/forgetting.py, independent_linucb]
    explore: lenient
    switches: [0, 1, 3, 9]

  misspecification:
    description: >-
      Each true mean is so far above or below the linear model's.
      Widths are at their defaults, so this gives no advice on which method to use.
    figure: sweep
    <<: *medium
    algorithm: [async_fedsuplinucb, fedlinucb, independent_linucb]
    explore: lenient
    misspecification: [0, 0.03, 0.1, 0.3]
