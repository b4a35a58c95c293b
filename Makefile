# Each target first installs what it needs: Debian packages (through sudo), Go, and the guest's kernel.

SHELL := bash
.SHELLFLAGS := -euo pipefail -c
MAKEFLAGS += --no-print-directory
.NOTPARALLEL:

FUZZTIME ?= 10s
PREFIX ?= $(if $(filter 0,$(shell id -u)),/usr/local,$(HOME)/.local)

MODULE := github.com/intentd/intentd
export SOURCE_DATE_EPOCH ?= $(shell git log -1 --format=%ct 2>/dev/null || echo 0)
VERSION ?= $(shell git describe --tags --match 'v[0-9]*' --dirty 2>/dev/null || echo v0.0.0+$(SOURCE_DATE_EPOCH).$$(git describe --always --dirty 2>/dev/null || echo unknown))
CACHE := $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/intentd
GUEST := $(CURDIR)/bin/intentd-guest
INSTALL_DIR := $(DESTDIR)$(shell realpath -ms "$(patsubst ~/%,$(HOME)/%,$(PREFIX))")
GO_RELEASE := go1.27.3
KUBERNETES_RELEASE := 1.34
KUBERNETES := $(CACHE)/tools/kubernetes-$(KUBERNETES_RELEASE)
LINTER := $(CACHE)/tools/golangci-lint-$(shell awk '/golangci-lint\/v2 v/ { print $$2 }' tools/lint/go.mod)-$$(go env GOVERSION)
TYPESCRIPT := tools/typescript/node_modules/.bin/tsc

RUN_PACKAGES := qemu-system-x86
KERNEL_PACKAGES := $(shell cat kernel/build/packages.txt)
TEST_PACKAGES := clang-19 llvm-19 libbpf-dev git gcc python3 python3-venv curl sqlite3 vim postgresql chromium fonts-dejavu-core $(if $(shell command -v npm),,nodejs npm)
BENCH_PACKAGES := apparmor
FLEET_PACKAGES := bubblewrap
IMAGE_TOOLS := mmdebstrap uidmap umoci

export PATH := $(CACHE)/tools/$(GO_RELEASE)/bin:$(PATH)
export CGO_ENABLED := 0
export GOFLAGS := -trimpath -buildvcs=false
# Tests expect their folders under the names that intentd prints, which have no symlink in them.
export TMPDIR := $(shell realpath "$${TMPDIR:-/tmp}")

# What the tests that boot a kernel read.
VM_ENV := INTENTD_GUEST="$(GUEST)" VMTEST_KERNEL="$(GUEST)/vmlinux" VMTEST_QEMU=qemu-system-x86_64 VMTEST_ARCH=amd64

.PHONY: help demo build guest test unit vmtest lint generated fuzz differential mutants bench bench-syscall install uninstall dist stage clean
.PHONY: test-fleet test-install controller image linter
.PHONY: need-go need-guest-tools need-test-tools need-bench-tools

help: ## List these targets
	@awk -F ':.*## ' '/^[a-z-]+:.*## / { printf "  make %-14s %s\n", $$1, $$2 }' Makefile

demo: build ## Run the revenue example, step by step
	@PATH="$(CURDIR)/bin:$$PATH" examples/revenue/demo.sh

build: guest ## Build bin/intentd and its guest
	go build -o bin/intentd -ldflags "-X $(MODULE)/intentd/version.stamp=$(VERSION) -X '$(MODULE)/intentd/guest.builtDir=$(GUEST)'" ./intentd

guest: need-guest-tools ## Build the guest's initramfs and, the first time, its kernel
	go run ./tools/guest "$(GUEST)"

test: lint generated unit vmtest ## Run every check: the four below

linter: need-go
	@test -x "$(LINTER)" || { echo "Building golangci-lint, once"; GOWORK=off go build -C tools/lint -o "$(LINTER)" $(LINTER_PACKAGE); }

lint: linter need-test-tools $(TYPESCRIPT) ## Run golangci-lint, with go vet, on the workspace, and tsc on the console
	$(TYPESCRIPT) -p intentd/console
	go list -m -f '{{.Dir}}/...' | xargs -d '\n' "$(LINTER)" run --allow-parallel-runners --build-tags=slow
	cd bench/refine/peers && "$(LINTER)" run --allow-parallel-runners

generated: need-test-tools ## Check that the committed BPF objects match their source
	@before=$$($(KERNEL_DIGESTS)); go generate ./kernel/...; diff <(echo "$$before") <($(KERNEL_DIGESTS)) || \
		{ echo "The BPF objects were stale. They are rebuilt now: commit them."; exit 1; }

unit: guest need-test-tools ## Run the tests that boot no VM
	go test -count=1 $$(go list work | grep -v '^$(MODULE)/vmtest')

vmtest: build need-test-tools ## Run the tests that boot the guest; RUN=regexp picks some
	$(VM_ENV) go test -json -count=1 -timeout=30m -run='$(RUN)' ./vmtest/... | go run ./tools/noskip

test-fleet: guest controller linter ## Lint the Kubernetes adapter, and test it against a real API server; needs micromamba
	@tools/need-kubernetes.sh $(KUBERNETES_RELEASE) "$(KUBERNETES)"
	@tools/need-packages.sh $(FLEET_PACKAGES)
	cd kubernetes && "$(LINTER)" run --allow-parallel-runners
	$(VM_ENV) KUBEBUILDER_ASSETS="$(KUBERNETES)/bin" go test -C kubernetes -json -count=1 -timeout=15m -run='$(RUN)' ./... | go run ./tools/noskip

controller: need-go ## Build bin/intentd-controller, for Kubernetes
	go build -C kubernetes -o ../bin/ -ldflags '-s -w' ./intentd-controller

fuzz: need-go ## Run each fuzz target for FUZZTIME; RUN=regexp picks some, CORPUS=dir adds seeds
	@test -z "$(CORPUS)" -o -d "$(CORPUS)" || { echo "CORPUS=$(CORPUS) is not a folder"; exit 1; }
	INTENTD_FUZZ_CORPUS="$(if $(CORPUS),$$(realpath "$(CORPUS)"))" go run ./tools/fuzz -time=$(FUZZTIME) -match='$(RUN)' work

differential: guest ## Compare refine and the tables with a model on 10 million decisions, and the kernel on 100,000
	go test -v -timeout=1h -run='Agree|Narrows' ./fuzz -decisions=10000000
	$(VM_ENV) go test -v -timeout=1h ./vmtest/differential -decisions=100000

mutants: need-go ## Break the Go analyzer in two ways, and count the test cases that notice
	@go run ./tools/mutants

bench: build need-bench-tools ## Run every benchmark, and write docs/performance.md; RUN=regexp picks suites
	$(VM_ENV) go run ./bench -run='$(RUN)'

bench-syscall: guest need-bench-tools ## Count the instructions that KAP, Landlock and AppArmor add to system calls
	$(VM_ENV) go run ./bench/syscall

install: stage ## Install under PREFIX: ~/.local, or /usr/local for root
	cd bin/stage && find . -type f -exec sh -ec 'for file; do install -Dm "$$(stat -c %a "$$file")" "$$file" "$$0/$$file"; done' "$(INSTALL_DIR)" {} +
	@echo "Installed $(INSTALL_DIR)/bin/intentd"

uninstall: ## Remove that again; state and cache stay
	cd "$(INSTALL_DIR)" && rm -rf bin/intentd lib/intentd share/doc/intentd share/man/man1/intentd{,-*}.1.gz \
		share/{bash-completion/completions/intentd,zsh/vendor-completions/_intentd,fish/vendor_completions.d/intentd.fish}

dist: stage ## Leave a .deb, a tarball and their checksums in dist/
	tools/package/dist.sh $(VERSION) bin/stage dist

test-install: dist ## Install in each way in a fresh Debian root, and run the example there; needs root
	@tools/need-packages.sh debootstrap
	tools/package/try.sh dist

image: stage controller ## Leave an OCI archive for Kubernetes in dist/; PACKAGES="python3 ..." adds Debian's
	@tools/need-packages.sh $(IMAGE_TOOLS)
	install bin/intentd-controller bin/stage/bin
	tools/package/image.sh $(VERSION) bin/stage dist/intentd-$(VERSION).oci.tar $(PACKAGES)

stage: need-guest-tools
	tools/package/stage.sh $(VERSION) bin/stage

clean: ## Remove what was built here; the cache stays
	rm -rf bin dist bench/out

$(TYPESCRIPT): tools/typescript/package-lock.json | need-test-tools
	cd tools/typescript && npm ci --ignore-scripts --no-audit --no-fund
	@touch $@

need-go:
	@tools/need-go.sh $(GO_RELEASE) "$(CACHE)/tools/$(GO_RELEASE)"

need-guest-tools: need-go
	@tools/need-packages.sh $(RUN_PACKAGES) $(KERNEL_PACKAGES)

need-test-tools: need-go
	@tools/need-packages.sh $(TEST_PACKAGES)

need-bench-tools: need-test-tools
	@tools/need-packages.sh $(BENCH_PACKAGES)

LINTER_PACKAGE := github.com/golangci/golangci-lint/v2/cmd/golangci-lint
KERNEL_DIGESTS := find kernel -type f -print0 | sort -z | xargs -0 sha256sum
