#!/usr/bin/env bash
# Writes the report to the step summary and the pull request, then annotates and gates.
# Inputs arrive in the environment, so that none of them is ever read as code.
set -euo pipefail

read -r -d '' -a flags <<<"$INPUT_ARGS" || true
flags+=(-- "$INPUT_PATH")
gate=(--format github --fail-on "$INPUT_FAIL_ON")
report=$(mktemp "$RUNNER_TEMP/ctrdlint-report.XXXXXX")

status=0
if [[ -n $INPUT_BASE ]]; then
  ctrdlint diff --base "$INPUT_BASE" --format markdown --exit-code "${flags[@]}" >"$report" || status=$?
  [[ $INPUT_ONLY_NEW != true ]] || gate+=(--base "$INPUT_BASE")
else
  ctrdlint check --format markdown "${flags[@]}" >"$report" || status=$?
fi
((status < 2)) || exit "$status"

cat "$report" >>"$GITHUB_STEP_SUMMARY"
echo "report=$report" >>"$GITHUB_OUTPUT"

if [[ $INPUT_COMMENT == true && -n $PULL_REQUEST ]]; then
  # A pull request that changes nothing on the node gets no new comment.
  mode=create
  ((status == 1)) || mode=update-only
  bash "$(dirname "$0")/comment.sh" "$report" "$mode" ||
    echo "::notice title=ctrdlint::The comment could not be written, which is usual for a fork. The report is in the step summary."
fi

ctrdlint check "${gate[@]}" "${flags[@]}"
