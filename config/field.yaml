name: field
title: The field of federated linear bandits
description: >-
  Every algorithm on the same draws, on one easy problem and three adversarial ones, and under
  conditions that the theorems do not cover.
publish: true
seeds: 20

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
      - algorithm: [linucb, suplinucb, independent_linucb, independent, random]

  heterogeneity:
    description: >-
      Each client's theta is pushed away from the shared one, and its regret is on its own. Sharing
      then learns an average that suits nobody.
    figure: sweep
    algorithm: [async_fedsuplinucb, fedlinucb, independent_linucb]
    explore: lenient
    heterogeneity: [0, 0.03, 0.1, 0.15, 0.3, 1]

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
