version: 2
project_name: ctrdlint

builds:
  - main: ./cmd/ctrdlint
    goos: [linux, darwin]
    goarch: [amd64, arm64]
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    ldflags: ["-s -w -X ctrdlint/internal/cli.version=v{{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - formats: [tar.gz]
    name_template: "ctrdlint_{{ .Version }}_{{ .Os }}_{{ .Arch }}"
    files: [LICENSE, README*, docs/**/*]

checksum:
  name_template: checksums.txt

release:
  draft: true
