- id: ctrdlint
  name: ctrdlint
  description: Finds containerd config values that are lost, ignored or fatal.
  entry: ctrdlint check
  language: golang
  # A deleted drop-in changes the result too, and pre-commit never passes a deleted file.
  pass_filenames: false
  always_run: true
  # With always_run and no stages, the hook would also run after a checkout or a merge, and fail those.
  stages: [pre-commit, pre-merge-commit, pre-push, manual]
  minimum_pre_commit_version: "3.2.0"
