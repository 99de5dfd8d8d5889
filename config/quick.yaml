# `make quick`: a first look, in about a minute.
name: quick
title: A first look at FedSupLinUCB
description: >-
  The main setting, and the asynchronous theorem on a small problem, with few seeds.
  The default study has the whole paper.
seeds: 5

experiments:
  comparison:
    description: FedSupLinUCB and its nearest rivals, on the same draws.
    figure: comparison
    algorithm: [async_fedsuplinucb, fedlinucb, random]
    explore: [widest, lenient]
    threshold: [default, 1, 10]

  regret-rate:
    description: The adversary picks the gap between two arms that hurts most.
    figure: worst-case
    algorithm: [async_fedsuplinucb, random]
    environment: hard
    horizon: [4000, 16000, 64000]
    clients: 4
    dim: 8
    noise: 0.1
    rung: [0, 1, 2, 3, 4, 5, 6, 7]
