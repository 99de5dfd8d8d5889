# Downloads the data. For a local folder or zip, add:  --config data_path=ml-latest-small
name: movielens
title: Federated linear bandits on MovieLens
description: >-
  Each heavy user is a client. At each event the client is offered a film that the user liked,
  hidden among films that the user never rated, and is rewarded for picking it. Rewards are not
  linear in the features, so only the communication bounds apply.
publish: true
seeds: 10
tune_seeds: 5

datasets:
  ml-latest-small: {movielens: ml-latest-small, dim: 25, min_ratings: 500}

# Users arrive late, and Async-LinUCB should not push to those who have yet to come.
defaults: {data: ml-latest-small, arms: 20, noise_scale: 0.25, push_to: seen}

experiments:
  equal-budgets:
    description: >-
      The users arrive in their real order, and every method gets the same exchanges. Widths and
      ridges are chosen on the first quarter of the events, and rewards are counted on the rest.
    figure: budget
    measure: reward
    algorithm: [async_fedsuplinucb, fedlinucb, async_linucb, independent_linucb]
    explore: [widest, lenient]
    budget: {exchanges: [200, 2000]}
    tune: &grid {width: [0.01, 0.03, 0.1, 0.3, 1], ridge: [1, noise]}

  personal:
    description: >-
      The same events and tuning, with users who each decide how far to trust the others' tastes.
      Plain and personal clients have the same trigger.
    figure: reward
    algorithm: [fedlinucb, linucb, independent_linucb, random]
    personal: [false, true]
    threshold: 1
    tune: *grid

  reward:
    description: >-
      All the events in their real order.
      Widths are at their defaults, so this gives no advice on which method to use.
    figure: reward
    sweeps:
      - algorithm: [async_fedsuplinucb, fedlinucb, async_linucb]
        explore: [widest, guided, lenient]
        threshold: [default, 0.01, 0.1, 1, 10, 100]
      - algorithm: [linucb, suplinucb, independent_linucb, independent, random]

  rounds:
    description: >-
      Synchronous algorithms need every client in every round, so only as many rounds are played
      as the least active client has events.
      Widths are at their defaults, so this gives no advice on which method to use.
    figure: reward
    regroup: true
    explore: [widest, guided, lenient]
    sweeps:
      - {algorithm: [sync_fedsuplinucb, dislinucb], threshold: [default, 0.1, 1, 10, 100]}
      - {algorithm: [async_fedsuplinucb, fedlinucb], threshold: [default, 0.1, 1, 10, 100]}
      - {algorithm: [linucb, independent_linucb, random]}
