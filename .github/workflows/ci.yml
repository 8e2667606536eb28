name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  checks:
    runs-on: ubuntu-latest
    timeout-minutes: 90
    steps:
      - uses: actions/checkout@v5
        with:
          persist-credentials: false
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - uses: mamba-org/setup-micromamba@v2 # Neovim and taplo come from conda-forge.
      - uses: actions/cache@v4
        with:
          path: ~/.cache/ctrdlint-ci
          key: tools-${{ runner.os }}-${{ runner.arch }}-${{ hashFiles('.ci/install-tools') }}
      - uses: actions/cache@v4
        with:
          path: ~/.cache/ctrdlint/containerd
          key: containerd-${{ runner.os }}-${{ runner.arch }}-${{ hashFiles('fixtures/oracle/*/go.sum') }}
      - run: .ci/run

  action:
    runs-on: ubuntu-latest
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0
          persist-credentials: false
      - name: The GPU example passes on a release that merges by key
        uses: ./
        with:
          path: fixtures/examples/gpu-incident
          args: --containerd 2.0
          fail-on: error
          comment: "false"
