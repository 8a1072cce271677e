TERRAFORM_VERSION := 1.15.5
PINNED_TERRAFORM := .tools/terraform-$(TERRAFORM_VERSION)/bin/terraform

# The CLI that tests and the demo run: the one you name, else one on PATH, else the pinned one.
TF_ACC_TERRAFORM_PATH ?= $(shell command -v terraform || command -v tofu || echo "$(CURDIR)/$(PINNED_TERRAFORM)")
export TF_ACC_TERRAFORM_PATH
export CHECKPOINT_DISABLE := 1
CLI := $(if $(findstring $(PINNED_TERRAFORM),$(TF_ACC_TERRAFORM_PATH)),$(PINNED_TERRAFORM))

# For example: make test PACKAGES=./internal/acceptance TESTFLAGS='-run TestAccPort -v'
PACKAGES ?= ./...
TESTFLAGS ?=

.PHONY: build test lint docs demo

build:
	go build .

# Tests build the provider where there is no network, so its modules are fetched first.
test: $(CLI)
	go mod download
	go test -race -count=1 -timeout=15m $(TESTFLAGS) $(PACKAGES)

lint:
	golangci-lint run --allow-parallel-runners ./...
	for os in linux darwin windows; do GOOS=$$os go vet ./... || exit; done

# Always with the pinned Terraform: an older one would leave out actions and write-only arguments.
docs: $(PINNED_TERRAFORM)
	PATH="$(CURDIR)/$(dir $<):$$PATH" go -C tools tool tfplugindocs generate --provider-dir .. --provider-name validate

demo: $(CLI)
	go run ./internal/demo

.tools/terraform-%/bin/terraform:
ifneq ($(shell command -v micromamba),)
	micromamba create --yes --quiet --prefix "$(CURDIR)/.tools/terraform-$*" --channel conda-forge terraform=$*
else
	mkdir -p $(@D)
	go -C tools tool hc-install install -version $* -path "$(CURDIR)/$(@D)" terraform
endif
