# Downloads the data. For a local folder or zip, add:  --config data_path=ml-latest-small
name: movielens
title: Federated linear bandits on MovieLens
description: >-
  Each heavy user is a client. At each event the client is offered a film that the user liked,
  hidden among films that the user never rated, and is rewarded for picking it. Rewards are not
  linear in the features, so only the communication bounds apply.
publish: true
seeds: 10

datasets:
  ml-latest-small: {movielens: ml-latest-small, dim: 25, min_ratings: 500}

# Users arrive late, and Async-LinUCB should not push to those who have yet to come.
defaults: {data: ml-latest-small, arms: 20, noise_scale: 0.25, push_to: seen}

experiments:
  reward:
    description: The users arrive in their real order.
    figure: reward
    sweeps: &field
      - algorithm: [async_fedsuplinucb, fedlinucb, async_linucb]
        explore: [widest, guided, lenient]
        threshold: [default, 0.01, 0.1, 1, 10, 100]
      - algorithm: [linucb, suplinucb, independent_linucb, independent, random]

  other-orders:
    description: The same events, shuffled, with the users taking turns, or one user after another.
    figure: reward
    arrival: [random, round_robin, click_leave]
    sweeps: *field

  narrow-widths:
    description: The real order again, with confidence widths that assume almost no noise.
    figure: reward
    noise_scale: 0.01
    algorithm: [async_fedsuplinucb, fedlinucb, linucb, independent_linucb, independent, random]
    explore: [widest, guided, lenient]
    threshold: [default, 0.01, 0.1, 1, 10, 100]

  rounds:
    description: >-
      Synchronous algorithms need every client in every round, so only as many rounds are played
      as the least active client has events.
    figure: reward
    regroup: true
    explore: [widest, guided, lenient]
    sweeps:
      - {algorithm: [sync_fedsuplinucb, dislinucb], threshold: [default, 0.1, 1, 10, 100]}
      - {algorithm: [async_fedsuplinucb, fedlinucb], threshold: [default, 0.1, 1, 10, 100]}
      - {algorithm: [linucb, independent_linucb, random]}

  personal:
    description: The real order, with users who each decide how far to trust the others' tastes.
    figure: reward
    sweeps:
      - {algorithm: fedlinucb, personal: [false, true], threshold: [0.1, 1, 10, 100]}
      - {algorithm: [linucb, independent_linucb, random]}
