# "make install" numbers its builds within this series.
SERIES := 0.2

TERRAFORM_VERSION := 1.15.5
PINNED_TERRAFORM := .tools/terraform-$(TERRAFORM_VERSION)/bin/terraform
PROGRAM := terraform-provider-validate$(shell go env GOEXE)

# The CLI that tests and the demo run: the one you name, else one on PATH, else the pinned one.
TF_ACC_TERRAFORM_PATH ?= $(shell command -v terraform || command -v tofu || echo "$(CURDIR)/$(PINNED_TERRAFORM)")
export TF_ACC_TERRAFORM_PATH
export CHECKPOINT_DISABLE := 1
CLI := $(if $(findstring $(PINNED_TERRAFORM),$(TF_ACC_TERRAFORM_PATH)),$(PINNED_TERRAFORM))

# Each set of build flags compiles all dependencies again. So there are two: the race detector's for
# "make test", and the release's for all else.
AS_RELEASED := CGO_ENABLED=0 GOFLAGS='$(strip $(shell go env GOFLAGS) -trimpath)'

# Always with the pinned Terraform: an older one would leave out actions and write-only arguments.
TFPLUGINDOCS := PATH="$(CURDIR)/$(dir $(PINNED_TERRAFORM)):$$PATH" $(AS_RELEASED) go -C tools tool tfplugindocs
DOCS_FLAGS := --provider-dir .. --provider-name validate

# For example: make test PACKAGES=./internal/testing/acceptance TESTFLAGS='-run TestAccPort -v'
PACKAGES ?= ./...
TESTFLAGS ?=
# The race detector needs a C compiler.
RACE ?= $(if $(filter 1,$(shell go env CGO_ENABLED)),-race)

# For example: make bench BENCH=PeersHTTP ROUNDS=9
BENCH ?= .
ROUNDS ?= 3
PEER_PROVIDERS := .tools/peers/plugins

.PHONY: build install uninstall demo test bench test-release lint docs check-docs modules

build:
	$(AS_RELEASED) go build -ldflags='-s -w' -o $(PROGRAM) .

install: build
	@scripts/install.sh add $(PROGRAM) $(SERIES)

uninstall:
	@scripts/install.sh remove

demo: $(CLI)
	@$(AS_RELEASED) go run ./internal/testing/demo

# Vetting is left to "make lint". Most tests spend their time waiting, so many run at once.
# The run ends with a list of the tests that were skipped, and why.
test: $(CLI) modules
	go tool -modfile=tools/go.mod gotestsum --format=pkgname --format-hide-empty-pkg -- \
		$(RACE) -vet=off -count=1 -p=3 -parallel=8 -timeout=25m $(TESTFLAGS) $(PACKAGES)

test-release: modules
	$(AS_RELEASED) go test -tags=release -vet=off -count=1 -timeout=15m $(TESTFLAGS) ./internal/testing/release

# As root, with the packages in .ci/packages.
bench: $(PINNED_TERRAFORM) $(PEER_PROVIDERS) modules
	$(AS_RELEASED) TF_ACC_TERRAFORM_PATH="$(CURDIR)/$(PINNED_TERRAFORM)" PEER_PROVIDERS="$(CURDIR)/$(PEER_PROVIDERS)" \
		go test -vet=off -timeout=2h -run='^$$' -bench='$(BENCH)' -benchtime=$(ROUNDS)x ./internal/testing/bench

$(PEER_PROVIDERS):
	micromamba create --yes --quiet --prefix "$(CURDIR)/$(@D)" --channel conda-forge terraform-provider-http=3.6.0

# Tests build the provider where there is no network, so its modules are fetched first.
modules:
	go mod download

# The linter's cache holds files' paths, so one that checkouts share reports on those that are gone.
lint: export GOLANGCI_LINT_CACHE := $(CURDIR)/.tools/lint-cache
lint: $(CLI)
	$(AS_RELEASED) go vet -tags=release ./...
	$(AS_RELEASED) golangci-lint run --allow-parallel-runners --build-tags=release ./...
	"$(TF_ACC_TERRAFORM_PATH)" fmt -check -diff -recursive examples
	git ls-files -z "*.sh" .ci/run ":!:*/testdata/*" | xargs -0 shellcheck
	actionlint .github/workflows/*.yml

docs: $(PINNED_TERRAFORM)
	$(TFPLUGINDOCS) generate $(DOCS_FLAGS)

check-docs: $(PINNED_TERRAFORM)
	rm -rf .tools/docs
	$(TFPLUGINDOCS) generate $(DOCS_FLAGS) --rendered-website-dir .tools/docs >/dev/null
	@diff -ru docs .tools/docs || { echo "docs/ is stale: run 'make docs' and commit the result" >&2; exit 1; }
	$(TFPLUGINDOCS) validate $(DOCS_FLAGS)

.tools/terraform-%/bin/terraform:
ifneq ($(shell command -v micromamba),)
	micromamba create --yes --quiet --prefix "$(CURDIR)/.tools/terraform-$*" --channel conda-forge terraform=$*
else
	mkdir -p $(@D)
	$(AS_RELEASED) go -C tools tool hc-install install -version $* -path "$(CURDIR)/$(@D)" terraform
endif
