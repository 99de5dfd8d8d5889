name: protocols
title: Three protocols of one's own, on a network that loses messages
seeds: 5
defaults: {horizon: 3000, clients: 6, dim: 6, arms: 8, noise: 0.1}

experiments:
  loss:
    algorithm: [fedlinucb.py, gossip.py, forgetting.py, independent_linucb]
    loss: [0, 0.3, 0.6, 0.9]
    delay: 10
