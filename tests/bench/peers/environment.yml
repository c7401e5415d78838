# RLtools and its BLAS, for ./run bench alone. The other peers are in the main environment.
name: inlier-peers
channels:
  - conda-forge
  - nodefaults
dependencies:
  - openblas
  - python=3.12
  - pip
  - pip:
      - rltools==2.2.1
