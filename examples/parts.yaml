name: parts
title: A trigger, a channel and an adversary
seeds: 3
defaults: {horizon: 2000, clients: 5, dim: 5, arms: 10, noise: 0.1, explore: lenient}

experiments:
  triggers:
    figure: trade-off
    sweeps:
      - {threshold: [0.1, 1, 10]}
      - {trigger: periodic.py, parameters: {every: [3, 10, 30]}}

  channels:
    figure: trade-off
    threshold: [0.1, 1, 10]
    channel: [default, quantiser.py]
    parameters: {precision: [3, 8]}

  adversaries:
    figure: over-time
    algorithm: [async_fedsuplinucb, fedlinucb]
    environment: [sphere, watcher.py]
