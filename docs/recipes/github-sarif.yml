name: containerd code scanning

on:
  pull_request:
  push:
    branches: [main]

permissions:
  contents: read
  security-events: write

jobs:
  ctrdlint:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version: "1.26"
          cache: false
      - name: Install ctrdlint
        run: |
          git clone https://github.com/OWNER/ctrdlint "$RUNNER_TEMP/ctrdlint"
          git -C "$RUNNER_TEMP/ctrdlint" checkout REV
          go install -C "$RUNNER_TEMP/ctrdlint" ./cmd/ctrdlint
      - name: Check # 1 means findings, which code scanning will judge
        run: ctrdlint check --format sarif >ctrdlint.sarif || test $? -eq 1
      - uses: github/codeql-action/upload-sarif@v4
        with:
          sarif_file: ctrdlint.sarif
          category: ctrdlint
