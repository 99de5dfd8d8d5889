# Is there a setting in which FedSupLinUCB has less regret than FedLinUCB?
name: search
title: A search for settings in which FedSupLinUCB wins
description: >-
  FedSupLinUCB's widths grow with the logarithm of the number of arms, and FedLinUCB's with the
  dimension, so the theory favours it when the dimension is high, the arms are few, the noise is
  strong and the horizon is long. This study crosses those four, on an easy problem and on one
  where optimism is costly. Both algorithms have the same protocol, threshold and ridge, and neither
  is tuned. FedSupLinUCB has the slides' widths, scaled to the noise, and FedLinUCB has OFUL's
  radius for one learner. Another width can reverse a win, so this gives no advice on which to use.
publish: true
seeds: 10

experiments:
  search:
    figure: search
    algorithm: [async_fedsuplinucb, fedlinucb]
    explore: [widest, guided]
    ridge: [1, noise]
    clients: 4
    dim: [4, 16, 64]
    noise: [0.01, 0.1, 1]
    horizon: [4000, 32000, 256000]
    sweeps:
      - {environment: sphere, arms: [2, 20]}
      - {environment: risky, rung: [0, 4]}
