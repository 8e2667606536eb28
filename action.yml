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
  old:
    description: For a config that only a program can make, its rendering before the change; a file or a folder. Needs `new`.
    default: ""
  new:
    description: The rendering after the change. It is checked instead of `path`, and compared with `old` instead of `base`.
    default: ""
  only-new:
    description: Whether to ignore the findings that the base, or the old rendering, has too.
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
    # setup-go changes PATH and GOTOOLCHAIN for the rest of the job, so it runs only if the job has no Go.
    - name: Look for Go
      id: go
      shell: bash
      run: command -v go >/dev/null || echo missing=true >>"$GITHUB_OUTPUT"
    - uses: actions/setup-go@v6
      if: steps.go.outputs.missing
      with:
        go-version-file: ${{ github.action_path }}/go.mod
        cache: false
    - name: Build ctrdlint
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/build.sh"
    - name: Run ctrdlint
      id: run
      shell: bash
      run: PATH="$RUNNER_TEMP/ctrdlint-bin:$PATH" bash "$GITHUB_ACTION_PATH/action/run.sh"
      env:
        INPUT_PATH: ${{ inputs.path }}
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_OLD: ${{ inputs.old }}
        INPUT_NEW: ${{ inputs.new }}
        INPUT_ONLY_NEW: ${{ inputs.only-new }}
        INPUT_COMMENT: ${{ inputs.comment }}
        INPUT_COMMENT_ID: ${{ inputs.comment-id }}
        INPUT_TOKEN: ${{ inputs.token }}
        PULL_REQUEST: ${{ github.event.pull_request.number }}
