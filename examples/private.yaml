# A private method, swept over its budget.
name: private
title: What privacy costs
description: >-
  Clients add noise to all that they send, and a smaller budget needs more of it. Learning alone sends
  nothing, so it is the baseline to beat.
seeds: 10
defaults: {horizon: 40000, clients: 100, dim: 4, arms: 10, noise: 0.3, arrival: round_robin}

experiments:
  budget:
    algorithm: [batched_linucb, independent_linucb]
    batches: 8
    privacy_epsilon: [0.3, 1, 3, 10, 30, default]  # the default is no privacy

figures:
  budget: {experiment: budget}
