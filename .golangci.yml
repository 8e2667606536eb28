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
        # cli > rules, report, fix, diff, project > lint > merge > tomldoc
        below-cli:
          files: ["!**/cmd/ctrdlint/*.go", "!$test"]
          deny:
            - { pkg: ctrdlint/internal/cli, desc: only the main package imports the command line }
        no-rules-below-cli:
          files: ["!**/internal/cli/*.go", "!$test"]
          deny:
            - { pkg: ctrdlint/rules, desc: the command line passes the rules down }
        library:
          files: ["**/rules/*.go", "**/lint/*.go", "**/merge/*.go", "**/merge/*/*.go", "**/internal/syntax/tomldoc/*.go", "!$test"]
          deny:
            - { pkg: ctrdlint/internal/diff, desc: imports run one way }
            - { pkg: ctrdlint/internal/fix, desc: imports run one way }
            - { pkg: ctrdlint/internal/project, desc: imports run one way }
            - { pkg: ctrdlint/internal/report, desc: imports run one way }
        below-lint:
          files: ["**/merge/*.go", "**/merge/*/*.go", "**/internal/syntax/tomldoc/*.go", "!$test"]
          deny:
            - { pkg: ctrdlint/lint, desc: imports run one way }
        below-merge:
          files: ["**/internal/syntax/tomldoc/*.go", "**/internal/secret/*.go", "!$test"]
          deny:
            - { pkg: ctrdlint/merge$, desc: imports run one way }
            - { pkg: ctrdlint/lint, desc: imports run one way }
        no-operating-system:
          files: ["!**/cmd/ctrdlint/*.go", "!**/internal/{cli,fixture,gitfs,oracle,patch,project,warmup}/*.go", "!**/profile/compile/*.go", "!$test"]
          deny:
            - { pkg: os, desc: the library reads only the fs.FS that it is given }
            - { pkg: syscall, desc: the library reads only the fs.FS that it is given }
        fast-start:
          files: ["!$test"]
          deny:
            - { pkg: net$, desc: slows every start }
            - { pkg: net/http, desc: slows every start }
            - { pkg: crypto/tls, desc: slows every start }
            - { pkg: crypto/x509, desc: slows every start }
            - { pkg: github.com/containerd, desc: containerd judges the tests and is never linked }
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
