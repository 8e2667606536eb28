#!/usr/bin/env bash
# Keeps a report in one comment on a pull request.
# usage: comment.sh REPORT create|update-only
set -euo pipefail

report=$1 mode=$2
issues=$GITHUB_API_URL/repos/$GITHUB_REPOSITORY/issues
page_size=100
default_marker='<!-- ctrdlint -->'
marker=$default_marker
[[ -z $INPUT_COMMENT_ID ]] || marker="<!-- ctrdlint $(jq -rn 'env.INPUT_COMMENT_ID | @uri') -->"

scratch=$(mktemp -d "$RUNNER_TEMP/ctrdlint-comment.XXXXXX")

# A token that may not write is routine. Anything else is a fault that someone should look at.
explain_failure() {
  local status=$? code
  code=$(awk '/^HTTP/ { code = $2 } END { print code }' "$scratch/headers")
  if ((status == 0)); then
    :
  elif [[ $code == 403 ]] && ! grep -qiE '^(retry-after:|x-ratelimit-remaining: 0)' "$scratch/headers"; then
    echo "::notice title=ctrdlint::The token may not write comments, as is usual for a fork;" \
      "otherwise grant pull-requests: write. The report is in the step summary."
  else
    echo "::warning title=ctrdlint::The comment could not be written: the API's answer was ${code:-missing}." \
      "The report is in the step summary."
  fi
  rm -rf "$scratch"
}
trap explain_failure EXIT

# The token goes through a file, since other processes can read a command line.
api() {
  : >"$scratch/headers"
  curl --silent --show-error --fail --max-time 30 --dump-header "$scratch/headers" \
    --header @<(printf 'Authorization: Bearer %s\n' "$INPUT_TOKEN") \
    --header 'Accept: application/vnd.github+json' --header 'Content-Type: application/json' "$@"
}

send() {
  jq --raw-input --slurp --arg marker "$marker" --arg default "$default_marker" \
    '{body: ($marker + "\n" + ltrimstr($default + "\n"))}' "$report" |
    api --request "$1" --data-binary @- --output /dev/null "$2"
}

# Anyone can type the marker, so the author counts too. A workflow's own token is a bot with no /user.
login=$(api "$GITHUB_API_URL/user" 2>/dev/null | jq -r .login) || login=

for ((page = 1; ; page++)); do
  comments=$(api "$issues/$PULL_REQUEST/comments?per_page=$page_size&page=$page")
  id=$(jq --arg marker "$marker" --arg login "$login" '
    map(select(if $login == "" then .user.type == "Bot" else .user.login == $login end)
      | select(.body // "" | startswith($marker)))
    | .[0].id // empty' <<<"$comments")
  if [[ -n $id ]]; then
    send PATCH "$issues/comments/$id"
    exit
  fi
  (($(jq length <<<"$comments") == page_size)) || break
done
[[ $mode == update-only ]] || send POST "$issues/$PULL_REQUEST/comments"
