name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  ci:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # the `installed` stage clones the checkout, and uv clones that
          persist-credentials: false
      - uses: actions/setup-python@v6
        with:
          python-version: |
            3.10
            3.11
            3.13
      - run: .ci/run
