ctrdlint:
  image: golang:1.26
  rules:
    - if: $CI_PIPELINE_SOURCE == "merge_request_event"
    - if: $CI_COMMIT_BRANCH == $CI_DEFAULT_BRANCH # Code Quality compares with this run
  variables:
    GIT_DEPTH: 0 # the merge base must be in the clone
  before_script:
    - git clone https://github.com/OWNER/ctrdlint /tmp/ctrdlint
    - git -C /tmp/ctrdlint checkout REV
    - go install -C /tmp/ctrdlint ./cmd/ctrdlint
    - apt-get update -qq && apt-get install -qq -y jq
  script:
    - ctrdlint check --format gitlab >code-quality.json || test $? -eq 1
    - base=${CI_MERGE_REQUEST_DIFF_BASE_SHA:-}
    - ctrdlint diff --base "${base:-HEAD}" --format markdown >ctrdlint.md
    # With a project access token (scope `api`) in CTRDLINT_TOKEN, one note holds the report.
    - |
      if [ -n "$base" ] && [ -n "${CTRDLINT_TOKEN:-}" ]; then
        api() { curl -fsS --header "PRIVATE-TOKEN: $CTRDLINT_TOKEN" "$@"; }
        notes=$CI_API_V4_URL/projects/$CI_MERGE_REQUEST_PROJECT_ID/merge_requests/$CI_MERGE_REQUEST_IID/notes
        me=$(api "$CI_API_V4_URL/user" | jq .id)
        id=$(api "$notes?sort=asc&per_page=100" | jq --argjson me "$me" \
          'map(select(.author.id == $me and (.body | startswith("<!-- ctrdlint -->")))) | .[0].id // empty')
        method=POST
        [ -z "$id" ] || method=PUT
        api --request "$method" --data-urlencode body@ctrdlint.md --output /dev/null "$notes${id:+/$id}"
      fi
    - ctrdlint check ${base:+--base "$base"}
  artifacts:
    when: always
    expose_as: ctrdlint report
    paths: [ctrdlint.md]
    reports:
      codequality: code-quality.json
