version: "2"

run:
  tests: true
  build-tags: [urfave_cli_no_docs, agents]
  allow-serial-runners: true

linters:
  default: standard
  enable:
    - durationcheck
    - errorlint
    - forbidigo
    - misspell
    - nolintlint
    - revive
    - unconvert
    - wastedassign
  settings:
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
