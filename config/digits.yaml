name: digits
title: What communication is worth when clients see different digits
description: >-
  Each of 8 clients is shown handwritten digits, names one, and hears only whether it was right.
  The images are the 1,797 that come with scikit-learn, from the UCI set of Alpaydin and Kaynak
  (CC BY 4.0), reduced to 20 principal components. The smaller the skew, the fewer the kinds of
  digit that each client sees. Each cell's width and ridge are tuned on a quarter of the images, and
  its reward is measured on the rest.
publish: true
seeds: 10
tune_seeds: 10

datasets:
  digits: {sklearn: digits, components: 20, clients: 8}

experiments:
  skew:
    description: Plain and personal clients have the same trigger and threshold.
    figure: sweep
    measure: reward
    data: digits
    noise_scale: 0.3
    skew: [0.03, 0.3, 100]
    threshold: 1
    algorithm: [fedlinucb, linucb, independent_linucb]
    personal: [false, true]
    tune: {width: [0.03, 0.1, 0.3], ridge: [1, noise]}
