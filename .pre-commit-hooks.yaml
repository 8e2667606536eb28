- id: ctrdlint
  name: ctrdlint
  description: Finds containerd settings that are lost, ignored or fatal.
  entry: ctrdlint check
  language: golang
  # A deleted drop-in changes the result too, and pre-commit never passes a deleted file.
  pass_filenames: false
  always_run: true
  minimum_pre_commit_version: "3.0.0"
