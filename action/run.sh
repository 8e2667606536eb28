#!/usr/bin/env bash
# Writes the report to the step summary and the pull request, then annotates and gates.
# Inputs arrive in the environment, so that none of them is ever read as code.
set -euo pipefail

read -r -d '' -a flags <<<"$INPUT_ARGS" || true
flags+=(--)
path=${INPUT_NEW:-$INPUT_PATH}
gate=(--format github --fail-on "$INPUT_FAIL_ON")
report=$(mktemp "$RUNNER_TEMP/ctrdlint-report.XXXXXX")

status=0
if [[ -n $INPUT_OLD && -z $INPUT_NEW ]]; then
  echo "::error title=ctrdlint::The input 'old' needs 'new', the rendering to compare it with."
  exit 2
elif [[ -n $INPUT_OLD ]]; then
  ctrdlint diff --format markdown --exit-code "${flags[@]}" "$INPUT_OLD" "$path" >"$report" || status=$?
elif [[ -n $INPUT_BASE && -z $INPUT_NEW ]]; then
  ctrdlint diff --base "$INPUT_BASE" --format markdown --exit-code "${flags[@]}" "$path" >"$report" || status=$?
  [[ $INPUT_ONLY_NEW != true ]] || gate+=(--base "$INPUT_BASE")
else
  ctrdlint check --format markdown "${flags[@]}" "$path" >"$report" || status=$?
fi
((status < 2)) || exit "$status"

cat "$report" >>"$GITHUB_STEP_SUMMARY"
echo "report=$report" >>"$GITHUB_OUTPUT"

if [[ $INPUT_COMMENT == true && -n $PULL_REQUEST ]]; then
  # A pull request that changes nothing on the node gets no new comment.
  mode=create
  ((status == 1)) || mode=update-only
  # The comment is a convenience, so a failure, which the script explains, does not decide the gate.
  bash "$(dirname "$0")/comment.sh" "$report" "$mode" || true
fi

if [[ -n $INPUT_OLD && $INPUT_ONLY_NEW == true ]]; then
  failing=$(ctrdlint diff --format json "${flags[@]}" "$INPUT_OLD" "$path" | jq '
    {note: 1, warning: 2, error: 3} as $rank
    | [.new_findings[] | select($rank[.severity] >= $rank[env.INPUT_FAIL_ON])] | length')
  if ((failing == 0)); then
    echo "ctrdlint: no new problems in the new rendering"
    exit
  fi
fi
ctrdlint check "${gate[@]}" "${flags[@]}" "$path"
