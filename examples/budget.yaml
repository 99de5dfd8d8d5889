# 12 sites that differ somewhat, and 300 messages: which method, and at what threshold?
name: budget
title: Twelve sites, and 300 messages to spend
seeds: 10

experiments:
  fair:
    description: Each site makes 250 decisions, and has a model of its own near the shared one.
    horizon: 3000
    clients: 12
    dim: 6
    arms: 8
    noise: 0.3
    heterogeneity: 0.2
    arrival: round_robin  # so that all the methods face the same pulls
    budget: {messages: 300}
    sweeps:
      # The threshold, or the number of batches, is searched for with each width.
      - algorithm: [fedlinucb, dislinucb, async_linucb, batched_linucb, independent_linucb]
        tune: {width: [0.1, 0.3, 1]}
      - algorithm: [fedlinucb, dislinucb]
        personal: true
        tune: {width: [0.1, 0.3, 1]}
      # A protocol of your own lists its candidates. Those over the budget are left out.
      - algorithm: gossip.py
        tune: {bonus: [0.3, 1, 3], period: [5, 10, 20]}
