name: digits
title: What communication is worth when clients see different digits
description: >-
  Each of 8 clients is shown handwritten digits, names one, and hears only whether it was right.
  The images are the 1,797 that come with scikit-learn, from the UCI set of Alpaydin and Kaynak
  (CC BY 4.0), reduced to 20 principal components. The smaller the skew, the fewer the kinds of
  digit that each client sees. Each cell's width is tuned on a quarter of the images, and its
  reward is measured on the rest.
publish: true
seeds: 10

datasets:
  digits: {sklearn: digits, components: 20, clients: 8}

experiments:
  skew:
    description: Personal clients are slower to simulate, so they play only the two middle thresholds.
    data: digits
    noise_scale: 0.3
    skew: [0.03, 0.3, 3, 100]
    threshold: [0.1, 1, 10, 1000]
    sweeps:
      - algorithm: [fedlinucb, linucb, independent_linucb]
        tune: {width: [0.003, 0.01, 0.03, 0.1, 0.3, 1]}
      - algorithm: fedlinucb
        personal: true
        threshold: [1, 10]
        tune: {width: [0.003, 0.01, 0.03, 0.1, 0.3, 1]}
      # With d this large against T, no arm is wide until the widths are made larger.
      - algorithm: async_fedsuplinucb
        explore: lenient
        tune: {width: [0.3, 1, 3, 10, 30, 100]}
