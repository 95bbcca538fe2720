PREFIX  ?= /usr/local
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo unknown)

TAGS    := urfave_cli_no_docs
BUILD   := go build -tags $(TAGS) -ldflags '-s -w -X main.version=$(VERSION)'
TEST    := go test -tags $(TAGS)
SYSTEMS := linux darwin windows
SHARE   := $(DESTDIR)$(PREFIX)/share

# Only the generator of the seccomp filters uses C.
export CGO_ENABLED := 0

.PHONY: build demo test lint vet api generate fuzz bench test-windows test-kernels test-stubs test-agents test-toolchains test-install install dist clean

build:
	$(BUILD) -o bin/guardrun ./cmd/guardrun

# Plays a short session in a scratch project, with no agent and no network.
demo: build
	@packaging/demo bin/guardrun .cache

test:
	$(TEST) -timeout 30m ./...

# The linter caches findings with their absolute paths, so checkouts cannot share a cache.
lint: export GOLANGCI_LINT_CACHE := $(CURDIR)/.cache/lint
lint:
	for os in $(SYSTEMS); do GOOS=$$os golangci-lint run || exit; done
	CGO_ENABLED=1 golangci-lint run --build-tags generate ./sandbox/linux/...

vet:
	for os in $(SYSTEMS); do GOOS=$$os go vet -tags $(TAGS),agents,guest,toolchains ./... || exit; done

# Checks that each release's examples, and the Go names in its docs, still work.
api:
	.ci/api $(SYSTEMS)

generate:
	CGO_ENABLED=1 go generate ./sandbox/linux/...

# For example: make fuzz PACKAGE=gate FUZZ=FuzzLine FUZZTIME=10m
fuzz:
	.ci/fuzz '$(PACKAGE)' '$(FUZZ)' $(FUZZTIME)

# Measures beside the last release. For example: make bench BENCHFLAGS='-rows launch,memory'
bench: build
	rm -rf .cache/baseline && .ci/released $$(.ci/released | tail -n 1) .cache/baseline
	cd .cache/baseline && $(BUILD) -buildvcs=false -o guardrun ./cmd/guardrun
	go run ./bench -binary bin/guardrun -baseline .cache/baseline/guardrun $(BENCHFLAGS)

test-windows:
	GOOS=windows GOARCH=amd64 $(BUILD) -o bin/guardrun.exe ./cmd/guardrun
	integration/windows/run

test-kernels: build
	.ci/kernels/run $(KERNELS)

test-stubs:
	.ci/stubs '$(RUN)'

test-agents: build
	integration/agents/run bin/guardrun

test-toolchains:
	.ci/install-toolchains
	CI=true nice go test -tags $(TAGS),toolchains -timeout 30m -run '^TestHeavy' ./integration

test-install: dist
	packaging/test-install

install: build
	install -d '$(DESTDIR)$(PREFIX)/bin' '$(SHARE)/man/man1' '$(SHARE)/bash-completion/completions' \
		'$(SHARE)/zsh/site-functions' '$(SHARE)/fish/vendor_completions.d'
	install -m 755 bin/guardrun '$(DESTDIR)$(PREFIX)/bin/guardrun'
	install -m 644 packaging/guardrun.1 '$(SHARE)/man/man1/guardrun.1'
	install -m 644 packaging/completions/guardrun.bash '$(SHARE)/bash-completion/completions/guardrun'
	install -m 644 packaging/completions/_guardrun '$(SHARE)/zsh/site-functions/_guardrun'
	install -m 644 packaging/completions/guardrun.fish '$(SHARE)/fish/vendor_completions.d/guardrun.fish'

dist:
	packaging/dist '$(VERSION)' $(BUILD) -trimpath

clean:
	rm -rf bin dist .cache
