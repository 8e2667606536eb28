#!/usr/bin/env bash
# Builds ctrdlint for the runner. What the job has set for its own Go code is overridden for this one command.
set -euo pipefail

cd "$RUNNER_TEMP"
host_os=$(go env GOHOSTOS) host_arch=$(go env GOHOSTARCH)
cd "$GITHUB_ACTION_PATH"
GOOS=$host_os GOARCH=$host_arch GOTOOLCHAIN=auto GOFLAGS=-mod=readonly GOWORK=off CGO_ENABLED=0 \
  go build -buildvcs=false -o "$RUNNER_TEMP/ctrdlint-bin/" ./cmd/ctrdlint
