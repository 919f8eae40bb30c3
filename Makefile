# The flags are here because the make of macOS ignores .SHELLFLAGS.
SHELL := bash -euo pipefail
.DEFAULT_GOAL := build
.NOTPARALLEL:

# No other build flag is set anywhere: each new combination compiles every
# dependency again, which takes minutes.
export CGO_ENABLED := 0

MODULES := . deploy/temporal
RACE := ./pkg/remote/... ./pkg/store/... ./internal/engine/... ./internal/fetch/... ./workflows/internal/...

TOOLS ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/slipway/tools
GOLANGCI_VERSION := 2.12.2
WORKFLOWCHECK_VERSION := 0.6.0
SHELLCHECK_VERSION := 0.11.0

# A Go analyser reads only the Go release that built it and older ones.
GO_RELEASE := $(shell go env GOVERSION | grep -o 'go1\.[0-9]*')
GOLANGCI := $(TOOLS)/golangci-lint-$(GOLANGCI_VERSION)-$(GO_RELEASE)/bin/golangci-lint
WORKFLOWCHECK := $(TOOLS)/workflowcheck-$(WORKFLOWCHECK_VERSION)-$(GO_RELEASE)/bin/workflowcheck
SHELLCHECK := $(TOOLS)/shellcheck-$(SHELLCHECK_VERSION)/bin/shellcheck

# $(call conda,PACKAGE) installs a package as the target, where micromamba is there.
conda = command -v micromamba >/dev/null && micromamba create -qy -p $(dir $(@D)) --override-channels -c conda-forge $(1)

.PHONY: build test unit e2e soak bench demo lint tools sshd postgres clean help

build: ## Build slipway, slipway-temporal and lab into bin/
	go build -o bin/slipway .
	go build -C deploy/temporal -o ../../bin/slipway-temporal .
	go build -o bin/lab ./test/lab

test: build unit e2e ## Build, then run the unit and end-to-end tests

unit: build sshd postgres ## Test both modules, and the concurrent packages again with -race
	for module in $(MODULES); do go test -C $$module ./...; done
	CGO_ENABLED=1 go test -race $(RACE)

ifeq ($(shell uname -s):$(shell id -u),Linux:0)
e2e: build ## Create real clusters in the lab (needs root on Linux)
	bin/lab build
	go test -tags lab -count=1 -v -timeout 45m ./test/e2e
else
e2e:
	@echo "SKIPPED the end-to-end tests in test/e2e: their lab needs root on Linux, and this is $$(id -un) on $$(uname -s)." >&2
	@if [[ -n $${CI:-} ]]; then echo "CI is set, so that is a failure." >&2; exit 1; fi
endif

soak: build ## Run the long lab tests (needs root on Linux)
	bin/lab build
	go test -tags lab,soak -count=1 -v -timeout 3h -run Soak ./test/e2e

bench: build ## Measure the allocator, and the port check against plain ssh (needs root on Linux)
	go test ./pkg/netindex -run '^$$' -bench PortChoice
	go test ./pkg/store -run '^$$' -bench StoredGrant -benchtime 3000x
	test/bench/ports.sh

demo: build ## Create a cluster of three hosts in the lab (needs root on Linux)
	test/demo.sh

lint: tools ## Run gofmt, go vet, golangci-lint, workflowcheck and shellcheck
	@files=$$(gofmt -l .); if [[ -n $$files ]]; then printf 'gofmt would change:\n%s\n' "$$files" >&2; exit 1; fi
	go vet ./...
	for module in $(MODULES); do ( \
		cd $$module; \
		go vet -tags lab,soak ./...; \
		$(GOLANGCI) run --config "$(CURDIR)/.golangci.yml" ./...; \
		GOFLAGS="$$(go env GOFLAGS) -tags=lab,soak" $(WORKFLOWCHECK) ./...; \
	); done
	@if shellcheck=$$(PATH="$(dir $(SHELLCHECK)):$$PATH" command -v shellcheck); then \
		echo "$$shellcheck"; find . -name '*.sh' -not -path './.git/*' -exec "$$shellcheck" .ci/run {} +; \
	else \
		echo "SKIPPED shellcheck: install it, or micromamba, to check the shell scripts." >&2; \
	fi

tools: $(GOLANGCI) $(WORKFLOWCHECK) $(SHELLCHECK) ## Install the pinned linters into the user's cache directory

# conda-forge's build saves minutes of compiling.
$(GOLANGCI):
	{ $(call conda,golangci-lint=$(GOLANGCI_VERSION)) && [[ $$($@ version) == *"built with $(GO_RELEASE)"* ]]; } || { \
		rm -f $@; \
		GOBIN=$(@D) go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v$(GOLANGCI_VERSION); \
	}

$(WORKFLOWCHECK):
	GOBIN=$(@D) go install go.temporal.io/sdk/contrib/tools/workflowcheck@v$(WORKFLOWCHECK_VERSION)

# Without it, lint falls back on the machine's own shellcheck.
$(SHELLCHECK):
	@$(call conda,shellcheck=$(SHELLCHECK_VERSION)) || true

# The tests of pkg/remote run a real sshd, and those of pkg/store a real PostgreSQL.
sshd:
	@PATH="$$PATH:/usr/sbin" command -v sshd >/dev/null || test/install-server.sh openssh-server ssh.service ssh.socket

postgres:
	@compgen -G '/usr/lib/postgresql/*/bin/postgres' >/dev/null || command -v postgres >/dev/null || \
		test/install-server.sh postgresql postgresql.service

clean: ## Remove bin/
	rm -rf bin

help: ## List the targets
	@awk -F ':.*## ' '/^[a-z0-9]+:.*## / { printf "%-7s %s\n", $$1, $$2 }' $(MAKEFILE_LIST)
