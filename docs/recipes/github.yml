name: containerd

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read
  pull-requests: write # for the comment

concurrency:
  group: containerd-${{ github.ref }}
  cancel-in-progress: true

jobs:
  ctrdlint:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # the merge base must be in the clone
      - uses: OWNER/ctrdlint@REV
