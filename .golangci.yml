version: "2"

run:
  build-tags: [external]

linters:
  default: standard
  enable:
    - asciicheck
    - bidichk
    - copyloopvar
    - depguard
    - dupl
    - dupword
    - durationcheck
    - errname
    - errorlint
    - exptostd
    - forbidigo
    - funlen
    - gocheckcompilerdirectives
    - gochecknoinits
    - gocognit
    - gocritic
    - intrange
    - makezero
    - mirror
    - misspell
    - modernize
    - nestif
    - nilnesserr
    - nolintlint
    - nosprintfhostport
    - predeclared
    - reassign
    - revive
    - thelper
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
    - wastedassign
    - whitespace
  settings:
    depguard:
      rules:
        no-operating-system:
          files: ["!**/cmd/ctrdlint/*.go", "!**/internal/{cli,host,testing}/**", "!**/profile/compile/*.go", "!$test"]
          deny:
            - { pkg: os, desc: the library reads only the fs.FS that it is given }
            - { pkg: syscall, desc: the library reads only the fs.FS that it is given }
        fast-start:
          files: ["!**/internal/testing/**", "!$test"]
          deny:
            - { pkg: net$, desc: slows every start }
            - { pkg: net/http, desc: slows every start }
            - { pkg: crypto/tls, desc: slows every start }
            - { pkg: crypto/x509, desc: slows every start }
            - { pkg: github.com/containerd, desc: containerd judges the tests and is never linked }
            - { pkg: mvdan.cc/sh/v3/interp, desc: scripts are read and never run }
            - { pkg: unsafe, desc: speed comes from design }
            - { pkg: github.com/google/go-cmp, desc: is for tests only }
    errcheck:
      # A failed write to a standard stream has nowhere to be reported.
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
    forbidigo:
      forbid:
        - { pattern: '^(fmt\.Print(f|ln)?|print(ln)?)$', msg: write to the stream that the command was given }
    funlen:
      lines: 70
      statements: 45
    gocognit:
      min-complexity: 30
    nolintlint:
      require-explanation: true
      require-specific: true
  exclusions:
    rules:
      # Tables of cases are long and alike, and misspell keys on purpose.
      - { path: _test\.go, linters: [dupl, dupword, funlen, misspell] }

formatters:
  enable: [gofumpt, goimports]
  settings:
    goimports:
      local-prefixes: [ctrdlint]
    gofumpt:
      module-path: ctrdlint

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
