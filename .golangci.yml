version: "2"

run:
  tests: true
  build-tags: [urfave_cli_no_docs, agents]
  allow-serial-runners: true

linters:
  default: standard
  enable:
    - depguard
    - durationcheck
    - errorlint
    - forbidigo
    - misspell
    - nolintlint
    - revive
    - unconvert
    - wastedassign
  settings:
    # Imports lead one way, as docs/architecture.md shows. Each rule names a
    # layer, and the lower ones that may not import it.
    depguard:
      rules:
        git:
          files: ["${base-path}/internal/base/**", "!$test"]
          deny: [{pkg: github.com/guardrun/guardrun/internal/git}]
        state:
          files: ["${base-path}/internal/{base,git}/**", "!$test"]
          deny: [{pkg: github.com/guardrun/guardrun/internal/state}]
        policy:
          files: ["${base-path}/internal/{base,git,state}/**", "!$test"]
          deny: [{pkg: github.com/guardrun/guardrun/internal/policy}, {pkg: github.com/guardrun/guardrun/roots}, {pkg: github.com/guardrun/guardrun/protected}]
        command:
          files: ["${base-path}/{internal/{base,git,state,policy},roots,protected}/**", "!$test"]
          deny: [{pkg: github.com/guardrun/guardrun/internal/command}]
        setting:
          files: ["${base-path}/{internal/{base,git,state,policy,command},roots,protected}/**", "!$test"]
          deny: [{pkg: github.com/guardrun/guardrun/internal/setting}, {pkg: github.com/guardrun/guardrun/config}]
        journal:
          files: ["${base-path}/{internal/{base,git,state,policy,command,setting},roots,protected,config}/**", "!$test"]
          deny: [{pkg: github.com/guardrun/guardrun/internal/journal}]
        jobs:
          files: ["${base-path}/{internal/{base,git,state,policy,command,setting,journal},roots,protected,config}/**", "!$test"]
          deny: [{pkg: github.com/guardrun/guardrun/internal/jobs}]
        gate:
          files: ["${base-path}/{internal/{base,git,state,policy,command,setting,journal,jobs},roots,protected,config}/**", "!$test"]
          deny: [{pkg: github.com/guardrun/guardrun/gate}]
        sandbox:
          files: ["${base-path}/{internal/{base,git,state,policy,command,setting,journal,jobs},roots,protected,config,gate}/**", "!$test"]
          deny: [{pkg: github.com/guardrun/guardrun/sandbox}]
        agent:
          files: ["${base-path}/{internal/{base,git,state,policy,command,setting,journal,jobs},roots,protected,config,gate,sandbox}/**", "!$test"]
          deny: [{pkg: github.com/guardrun/guardrun/internal/agent}]
        approval:
          files: ["${base-path}/{internal/{base,git,state,policy,command,setting,journal,jobs,agent},roots,protected,config,gate,sandbox}/**", "!$test"]
          deny: [{pkg: github.com/guardrun/guardrun/internal/approval}]
        pipeline:
          files: ["${base-path}/{internal/{base,git,state,policy,command,setting,journal,jobs,agent,approval},roots,protected,config,gate,sandbox}/**", "!$test"]
          deny: [{pkg: github.com/guardrun/guardrun/internal/pipeline}]
        commands:
          files: ["${base-path}/{internal/{base,git,state,policy,command,setting,journal,jobs,agent,approval,pipeline},roots,protected,config,gate,sandbox}/**", "!$test"]
          deny: [{pkg: github.com/guardrun/guardrun/internal/hook}, {pkg: github.com/guardrun/guardrun/internal/launch}, {pkg: github.com/guardrun/guardrun/internal/mcp}, {pkg: github.com/guardrun/guardrun/internal/doctor}, {pkg: github.com/guardrun/guardrun/internal/review}]
        testkit:
          files: ["!${base-path}/internal/testkit/**", "!$test"]
          deny: [{pkg: github.com/guardrun/guardrun/internal/testkit}]
        linux-core:
          files: ["${base-path}/sandbox/linux/internal/**", "!$test"]
          deny: [{pkg: github.com/guardrun/guardrun/gate}, {pkg: github.com/guardrun/guardrun/internal/command}]
    errcheck:
      # Nothing useful follows from a failure of these.
      exclude-functions:
        - fmt.Fprint
        - fmt.Fprintf
        - fmt.Fprintln
        - (io.Closer).Close
        - (io.ReadCloser).Close
        - (*os.File).Close
        - (net.Conn).Close
        - (net.Listener).Close
        - golang.org/x/sys/unix.Close
    forbidigo:
      forbid:
        - pattern: ^any$
          msg: use a precise type
    nolintlint:
      require-explanation: true
      require-specific: true
    revive:
      rules:
        - name: error-return
        - name: error-strings
        - name: exported
          arguments: [disableStutteringCheck]
        - name: package-comments
        - name: unreachable-code
        - name: use-any # so that interface{} is forbidden too

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
