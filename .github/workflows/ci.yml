name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  ci:
    name: ${{ matrix.environment }}
    runs-on: ubuntu-latest
    # .ci/run installs Debian's Chromium and Graphviz, as root.
    container: python:3.11-bookworm
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        environment: [lint, install, older-sphinx, oldest, newest, example-oldest, tests]
    env:
      # The CPU build of torch is several gigabytes smaller than the one on PyPI.
      PIP_EXTRA_INDEX_URL: https://download.pytorch.org/whl/cpu
    steps:
      - uses: actions/checkout@v4
      - name: Let git read the checkout, which belongs to another user
        run: git config --global --add safe.directory '*'
      # The last version is the default one. tox needs the others for "oldest" and "newest".
      - uses: actions/setup-python@v5
        with:
          python-version: |
            3.10
            3.13
            3.11
      - run: .ci/run ${{ matrix.environment }}
