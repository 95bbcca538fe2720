# Checked with actionlint. It has not yet run on GitHub.
name: test

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

jobs:
  linux:
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # the tests build the released commit
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - uses: mamba-org/setup-micromamba@v2
      - name: Install what the tests need
        run: |
          sudo apt-get update
          sed 's/#.*//' .ci/packages | xargs sudo apt-get install -y --no-install-recommends
          sudo env PATH="$PATH" .ci/install-conda
      # The network tests need root to make their hosts.
      - run: sudo env CI=true PATH="$PATH" GOFLAGS=-buildvcs=false make test
      - run: make vet
      - run: make api
      - uses: golangci/golangci-lint-action@v8
        with:
          version: v2.12.2

  macos:
    runs-on: macos-15
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
        with:
          fetch-depth: 0 # the tests build the released commit
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - run: brew install bash fish groff tmux
      - run: make test

  windows:
    runs-on: windows-2025
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v5
      - uses: actions/setup-go@v6
        with:
          go-version-file: go.mod
      - run: go test -tags urfave_cli_no_docs ./integration/windows/... ./internal/command/winshell/...
