name: offers
title: Which offer to show, learnt from a log
seeds: 10

datasets:
  visits: {table: log.csv, logged: true}

experiments:
  replay:
    data: visits
    noise_scale: 0.5
    algorithm: [fedlinucb, linucb, independent_linucb]
    width: 0.3
    threshold: [0.1, 1, 10, 100]
