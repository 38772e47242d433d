.PHONY: bench bench-checkpoints bench-guest build test test-integration test-kills test-kafka-kills test-soak race vet lint

# The linter is built outside this module, so that its dependencies stay out of go.mod.
GOLANGCI_LINT_VERSION := v2.15.0
GOLANGCI_LINT := $(CURDIR)/.tools/golangci-lint-$(GOLANGCI_LINT_VERSION)/golangci-lint

build:
	go build -o bin/freshet ./cmd/freshet

test:
	go test ./...

# Just the tests in files with the build tag "integration". They start their own servers.
INTEGRATION_FILES = $(shell grep -rlE --include='*_test.go' '^//go:build (.* )?integration' .)
INTEGRATION_TESTS = $(shell sed -nE 's/^func ((Test|Example)[[:alnum:]_]*).*/\1/p' $(INTEGRATION_FILES) | paste -sd'|' -)

test-integration:
	go test -tags integration -run '^($(INTEGRATION_TESTS))$$' $(sort $(dir $(INTEGRATION_FILES)))

# Kills the command 200 times during one job, where "make test" does so a few times.
test-kills:
	go test -count=1 -v ./cmd/freshet -run TestKilledAtAnyMoment -kills 200

test-kafka-kills:
	go test -count=1 -v ./connectors/kafka -run TestKillsLoseAndRepeatNothing -kills 100

SOAK ?= 30m

test-soak:
	go test -count=1 -timeout 0 -v ./internal/soak -soak $(SOAK)

# docs/performance.md describes the benchmarks. They need a machine that is doing nothing else.
BENCH_FLAGS ?= -out docs/results

bench:
	go run ./internal/nexmark/bench $(BENCH_FLAGS) memory
	go run ./internal/nexmark/bench $(BENCH_FLAGS) files

bench-checkpoints:
	go run ./internal/nexmark/bench $(BENCH_FLAGS) checkpoints

bench-guest:
	go test ./internal/guest -run '^$$' -bench . -benchtime 3x

race:
	go test -race -short ./...

vet:
	go vet -tags integration ./...

lint: $(GOLANGCI_LINT)
	$(GOLANGCI_LINT) run ./...

$(GOLANGCI_LINT):
	GOBIN=$(dir $@) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@$(GOLANGCI_LINT_VERSION)
