name: ctrdlint
description: Checks containerd configuration, and reports what a pull request changes on the node.
branding:
  icon: layers
  color: blue

inputs:
  path:
    description: What to check, from the top of the repository.
    default: .
  args:
    description: Flags for both `check` and `diff`, split at white space, such as `--containerd 1.7.27`.
    default: ""
  fail-on:
    description: The lowest severity that fails the step; error, warning or note.
    default: warning
  base:
    description: The ref to compare with. If it is empty, the report lists the findings instead.
    default: ${{ github.base_ref && format('origin/{0}', github.base_ref) || '' }}
  only-new:
    description: Whether to pass over the findings that the base has too.
    default: "true"
  comment:
    description: Whether to keep the report in one comment on the pull request.
    default: "true"
  comment-id:
    description: Tells the comments apart if the action runs more than once for a pull request.
    default: ""
  token:
    description: Writes the comment. Without write access, the report is in the step summary only.
    default: ${{ github.token }}

outputs:
  report:
    description: The path of the Markdown report.
    value: ${{ steps.run.outputs.report }}

runs:
  using: composite
  steps:
    - uses: actions/setup-go@v6
      with:
        go-version-file: ${{ github.action_path }}/go.mod
        cache: false
    - name: Build ctrdlint
      shell: bash
      run: go build -C "$GITHUB_ACTION_PATH" -buildvcs=false -o "$RUNNER_TEMP/ctrdlint-bin/" ./cmd/ctrdlint
    - name: Run ctrdlint
      id: run
      shell: bash
      run: PATH="$RUNNER_TEMP/ctrdlint-bin:$PATH" bash "$GITHUB_ACTION_PATH/action/run.sh"
      env:
        INPUT_PATH: ${{ inputs.path }}
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_ONLY_NEW: ${{ inputs.only-new }}
        INPUT_COMMENT: ${{ inputs.comment }}
        INPUT_COMMENT_ID: ${{ inputs.comment-id }}
        INPUT_TOKEN: ${{ inputs.token }}
        PULL_REQUEST: ${{ github.event.pull_request.number }}
