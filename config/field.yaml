name: field
title: The field of federated linear bandits
description: >-
  Every algorithm on the same draws, on one easy problem and three adversarial ones, and under
  conditions that the theorems do not cover. When does federating pay, and what does it give away?
publish: true
seeds: 20
metrics: [../examples/eavesdropper.py:given_away]

# The main setting.
defaults: {environment: sphere, horizon: 40000, clients: 20, dim: 25, arms: 20, noise: 0.01}

experiments:
  comparison:
    description: >-
      Clients take turns, so that synchronous algorithms face the same pulls as the rest.
    figure: comparison
    environment: [sphere, drifting, siloed, hard]
    arrival: round_robin
    sweeps:
      - algorithm: [async_fedsuplinucb, fedlinucb, async_linucb]
        explore: [widest, guided, lenient]
        threshold: [default, 0.1, 1, 10]
      - algorithm: async_fedsuplinucb
        sync_layers: triggering
        threshold: [default, 0.1, 1, 10]
      - algorithm: [sync_fedsuplinucb, dislinucb]
        explore: [widest, guided]
        threshold: [0.1, default, 10, 1000]
      - {algorithm: batched_linucb, batches: [4, 8, 16, 64]}
      - algorithm: [linucb, suplinucb, independent_linucb, independent, random]

  heterogeneity:
    description: >-
      Each client's theta is pushed away from the shared one, and its regret is on its own. Sharing
      then learns an average that suits nobody.
    figure: sweep
    algorithm: [async_fedsuplinucb, fedlinucb, independent_linucb]
    explore: lenient
    heterogeneity: [0, 0.03, 0.1, 0.15, 0.3, 1]

  personal:
    description: >-
      Many clients with few pulls each. A personal client decides from its own data how far to
      trust the others.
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

  exposure:
    description: >-
      An upload with one pull in a layer gives that pull away. The measure is the share of all
      pulls that an eavesdropper recovers exactly.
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
      sweeps:
        - {algorithm: batched_linucb, batches: 8, privacy_epsilon: [1, 3, 10, default]}
        - {algorithm: independent_linucb}

  privacy-in-the-main-setting:
    description: Few clients in many dimensions, with rewards so exact that each can learn alone.
    figure: sweep
    <<: *private

  elimination:
    description: The arms never change, so the server can plan every pull and hear only sums.
    figure: comparison
    <<: &eliminating
      environment: fixed
      arrival: round_robin
      algorithm: [phased_elimination, dislinucb, sync_fedsuplinucb, independent_linucb]

  elimination-with-noise:
    description: Many arms in few dimensions, and more noise, which makes each phase long.
    figure: comparison
    <<: *eliminating
    clients: 10
    dim: 5
    arms: 50
    noise: 0.3

  tuned:
    description: >-
      Every algorithm at its default threshold, with the width and the ridge that gave it the least
      regret on other seeds. A width below 1 gives up the guarantee.
    figure: comparison
    <<: &medium {horizon: 8000, clients: 10, dim: 8, arms: 10, noise: 0.1}
    environment: [sphere, drifting]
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
    tune: {width: [0.003, 0.01, 0.03, 0.1, 0.3, 1, 3], ridge: [1, noise]}

  loss:
    description: Each exchange fails with some chance, and the client keeps its pulls for the next.
    figure: sweep
    <<: &networked
      <<: *medium
      algorithm: [async_fedsuplinucb, sync_fedsuplinucb, fedlinucb, dislinucb, independent_linucb]
      arrival: round_robin
    loss: [0, 0.3, 0.6, 0.9, 0.99]

  delay:
    description: >-
      Each download arrives so many pulls late. Meanwhile its client decides from what it had, and
      sends nothing.
    figure: sweep
    <<: *networked
    delay: [0, 10, 100, 1000, 4000]

  bits:
    description: >-
      The quantiser rounds each number of an upload to 8 bits, or to the precision given. Downloads
      are sent in full, so at most half of the bits can be saved.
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
    figure: sweep
    <<: *medium
    algorithm: [async_fedsuplinucb, fedlinucb, ../examples/forgetting.py, independent_linucb]
    explore: lenient
    switches: [0, 1, 3, 9]

  misspecification:
    description: Each true mean is so far above or below the linear model's.
    figure: sweep
    <<: *medium
    algorithm: [async_fedsuplinucb, fedlinucb, independent_linucb]
    explore: lenient
    misspecification: [0, 0.03, 0.1, 0.3]
