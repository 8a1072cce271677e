name: Test

on:
  push:
    branches: [main]
  pull_request:
  workflow_call:

permissions:
  contents: read

jobs:
  test:
    name: ${{ matrix.cli || 'all checks' }}
    strategy:
      fail-fast: false
      matrix:
        # The first is all of .ci/run, on the pinned Terraform and OpenTofu. The rest are conda-forge
        # packages, on which only the acceptance tests run; without a version, the newest.
        cli: ["", terraform=1.11, terraform=1.14, terraform, opentofu]
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    container:
      image: buildpack-deps:bookworm
      # The tests make network namespaces and boot Debian in them.
      options: --privileged --init
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - name: Let git read a checkout that belongs to the runner's user
        run: git config --system --add safe.directory "$GITHUB_WORKSPACE"
      - uses: actions/setup-go@v5
        with:
          go-version-file: go.mod
          cache-dependency-path: "**/go.sum"
      - uses: mamba-org/setup-micromamba@v2
        with:
          micromamba-binary-path: /usr/local/bin/micromamba
          init-shell: none
      - run: .ci/run "$CLI"
        env:
          CLI: ${{ matrix.cli }}
