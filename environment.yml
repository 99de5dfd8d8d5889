name: fedbandits
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python>=3.11
  - numpy>=2
  - numba>=0.64,<0.69
  - pandas>=2.3
  - scipy>=1.15
  - pyarrow>=17
  - scikit-learn>=1.5
  - matplotlib-base>=3.9
  - seaborn-base>=0.13
  - papermill>=2.6
  - jupyterlab>=4
  - pytest>=8
  - pytest-xdist>=3
  - hypothesis>=6
  - psutil>=6
  - pip
  - pip:
      - snakemake[reports]>=9.27,<9.28
      - -e .
