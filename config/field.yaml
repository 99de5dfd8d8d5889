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
