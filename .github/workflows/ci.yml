name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ci-${{ github.ref }}
  cancel-in-progress: ${{ github.event_name == 'pull_request' }}

jobs:
  check:
    runs-on: ubuntu-24.04
    timeout-minutes: 90
    env:
      # Each run installs the compiler afresh, so its date says nothing.
      CCACHE_COMPILERCHECK: content
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: actions/cache@v6
        with:
          path: ~/.cache/inlier/ccache
          key: ccache-${{ hashFiles('environment.yml') }}-${{ github.sha }}
          restore-keys: ccache-${{ hashFiles('environment.yml') }}-
      - run: .ci/run
      # In this job, the wheels reuse what the tests compiled.
      - run: ./run wheel dist
      - name: Try the wheels in a plain venv
        run: ./run exec python -m pytest --full tests/python/test_install.py -k "not git_url"
        env:
          INLIER_WHEELS: dist
      - uses: actions/upload-artifact@v7
        with:
          name: wheels
          path: dist/*.whl
          compression-level: 0
      - run: ./run docs
      - uses: actions/upload-artifact@v7
        with:
          name: manual
          path: build/site
