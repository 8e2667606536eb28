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
        # One rule a row, lowest first. A row imports only itself and those above it in this list, and
        # only cmd/ctrdlint imports internal/cli. The compiler forbids a cycle within a row.
        files-and-texts:
          list-mode: lax
          files:
            ["**/merge/source/**", "**/merge/keypath/**", "**/internal/text/**", "**/internal/parallel/**", "!$test"]
          allow:
            [ctrdlint/merge/source, ctrdlint/merge/keypath, ctrdlint/internal/text, ctrdlint/internal/parallel]
          deny: &project [{ pkg: ctrdlint, desc: imports run one way }]
        syntax:
          list-mode: lax
          files:
            ["**/internal/nodefs/**", "**/internal/syntax/**", "**/internal/keys/**", "**/internal/join/**",
             "**/internal/sniff/**", "!$test"]
          allow:
            [ctrdlint/merge/source, ctrdlint/merge/keypath, ctrdlint/internal/text, ctrdlint/internal/parallel,
             ctrdlint/internal/nodefs, ctrdlint/internal/syntax, ctrdlint/internal/keys, ctrdlint/internal/join,
             ctrdlint/internal/sniff]
          deny: *project
        releases-and-host:
          list-mode: lax
          files:
            ["**/internal/profile/**", "**/merge/release/**", "**/internal/secret/**", "**/internal/show/**",
             "**/internal/patch/**", "**/internal/host/**", "!$test"]
          allow:
            [ctrdlint/merge/source, ctrdlint/merge/keypath, ctrdlint/internal/text, ctrdlint/internal/parallel,
             ctrdlint/internal/nodefs, ctrdlint/internal/syntax, ctrdlint/internal/keys, ctrdlint/internal/join,
             ctrdlint/internal/sniff, ctrdlint/internal/profile, ctrdlint/merge/release, ctrdlint/internal/secret,
             ctrdlint/internal/show, ctrdlint/internal/patch, ctrdlint/internal/host]
          deny: *project
        simulator:
          list-mode: lax
          files:
            ["**/merge/*.go", "**/internal/cri/**", "**/internal/nodefiles/**", "!$test"]
          allow:
            [ctrdlint/internal/text, ctrdlint/internal/parallel, ctrdlint/internal/nodefs, ctrdlint/internal/syntax,
             ctrdlint/internal/keys, ctrdlint/internal/join, ctrdlint/internal/sniff, ctrdlint/internal/profile,
             ctrdlint/internal/secret, ctrdlint/internal/show, ctrdlint/internal/patch, ctrdlint/internal/host,
             ctrdlint/merge, ctrdlint/internal/cri, ctrdlint/internal/nodefiles]
          deny: *project
        node:
          list-mode: lax
          files:
            ["**/internal/registry/**", "**/internal/kube/**", "**/internal/suggest/**", "**/internal/daemon/**",
             "**/internal/cni/**", "**/internal/cdi/**", "**/internal/boot/**", "!$test"]
          allow:
            [ctrdlint/internal/text, ctrdlint/internal/parallel, ctrdlint/internal/nodefs, ctrdlint/internal/syntax,
             ctrdlint/internal/keys, ctrdlint/internal/join, ctrdlint/internal/sniff, ctrdlint/internal/profile,
             ctrdlint/internal/secret, ctrdlint/internal/show, ctrdlint/internal/patch, ctrdlint/internal/host,
             ctrdlint/merge, ctrdlint/internal/cri, ctrdlint/internal/nodefiles, ctrdlint/internal/registry,
             ctrdlint/internal/kube, ctrdlint/internal/suggest, ctrdlint/internal/daemon, ctrdlint/internal/cni,
             ctrdlint/internal/cdi, ctrdlint/internal/boot]
          deny: *project
        findings:
          list-mode: lax
          files:
            ["**/lint/*.go", "**/rules/*.go", "!$test"]
          allow:
            [ctrdlint/internal/text, ctrdlint/internal/parallel, ctrdlint/internal/nodefs, ctrdlint/internal/syntax,
             ctrdlint/internal/keys, ctrdlint/internal/join, ctrdlint/internal/sniff, ctrdlint/internal/profile,
             ctrdlint/internal/secret, ctrdlint/internal/show, ctrdlint/internal/patch, ctrdlint/internal/host,
             ctrdlint/merge, ctrdlint/internal/cri, ctrdlint/internal/nodefiles, ctrdlint/internal/registry,
             ctrdlint/internal/kube, ctrdlint/internal/suggest, ctrdlint/internal/daemon, ctrdlint/internal/cni,
             ctrdlint/internal/cdi, ctrdlint/internal/boot, ctrdlint/lint, ctrdlint/rules]
          deny: *project
        targets:
          list-mode: lax
          files:
            ["**/internal/assemble/**", "**/internal/settings/**", "**/internal/target/**", "!$test"]
          allow:
            [ctrdlint/internal/text, ctrdlint/internal/parallel, ctrdlint/internal/nodefs, ctrdlint/internal/syntax,
             ctrdlint/internal/keys, ctrdlint/internal/join, ctrdlint/internal/sniff, ctrdlint/internal/profile,
             ctrdlint/internal/secret, ctrdlint/internal/show, ctrdlint/internal/patch, ctrdlint/internal/host,
             ctrdlint/merge, ctrdlint/internal/cri, ctrdlint/internal/nodefiles, ctrdlint/internal/registry,
             ctrdlint/internal/kube, ctrdlint/internal/suggest, ctrdlint/internal/daemon, ctrdlint/internal/cni,
             ctrdlint/internal/cdi, ctrdlint/internal/boot, ctrdlint/lint, ctrdlint/internal/assemble,
             ctrdlint/internal/settings, ctrdlint/internal/target]
          deny: *project
        driver:
          list-mode: lax
          files:
            ["**/internal/check/**", "**/internal/report/**", "!$test"]
          allow:
            [ctrdlint/internal/text, ctrdlint/internal/parallel, ctrdlint/internal/nodefs, ctrdlint/internal/syntax,
             ctrdlint/internal/keys, ctrdlint/internal/join, ctrdlint/internal/sniff, ctrdlint/internal/profile,
             ctrdlint/internal/secret, ctrdlint/internal/show, ctrdlint/internal/patch, ctrdlint/internal/host,
             ctrdlint/merge, ctrdlint/internal/cri, ctrdlint/internal/nodefiles, ctrdlint/internal/registry,
             ctrdlint/internal/kube, ctrdlint/internal/suggest, ctrdlint/internal/daemon, ctrdlint/internal/cni,
             ctrdlint/internal/cdi, ctrdlint/internal/boot, ctrdlint/lint, ctrdlint/internal/assemble,
             ctrdlint/internal/settings, ctrdlint/internal/target, ctrdlint/internal/check, ctrdlint/internal/report]
          deny: *project
        answers:
          list-mode: lax
          files:
            ["**/internal/diff/**", "**/internal/fix/**", "**/internal/pod/**", "**/internal/verify/**",
             "**/internal/inspect/**", "!$test"]
          allow:
            [ctrdlint/internal/text, ctrdlint/internal/parallel, ctrdlint/internal/nodefs, ctrdlint/internal/syntax,
             ctrdlint/internal/keys, ctrdlint/internal/join, ctrdlint/internal/sniff, ctrdlint/internal/profile,
             ctrdlint/internal/secret, ctrdlint/internal/show, ctrdlint/internal/patch, ctrdlint/internal/host,
             ctrdlint/merge, ctrdlint/internal/cri, ctrdlint/internal/nodefiles, ctrdlint/internal/registry,
             ctrdlint/internal/kube, ctrdlint/internal/suggest, ctrdlint/internal/daemon, ctrdlint/internal/cni,
             ctrdlint/internal/cdi, ctrdlint/internal/boot, ctrdlint/lint, ctrdlint/internal/assemble,
             ctrdlint/internal/settings, ctrdlint/internal/target, ctrdlint/internal/check, ctrdlint/internal/report,
             ctrdlint/internal/diff, ctrdlint/internal/fix, ctrdlint/internal/pod, ctrdlint/internal/verify,
             ctrdlint/internal/inspect]
          deny: *project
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
