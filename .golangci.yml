version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errname
    - errorlint
    - exhaustive
    - fatcontext
    - forcetypeassert
    - gocheckcompilerdirectives
    - gocritic
    - intrange
    - lll
    - makezero
    - misspell
    - modernize
    - nilerr
    - nilnesserr
    - nolintlint
    - predeclared
    - revive
    - rowserrcheck
    - sqlclosecheck
    - thelper
    - unconvert
    - unparam
    - usestdlibvars
    - usetesting
    - wastedassign
  settings:
    # Imports point down the list in maintainers/design.md.
    depguard:
      rules:
        checks:
          files: ["**/internal/checks/**", "!$test"]
          deny:
            - pkg: github.com/terraformprovidervalidate/terraform-provider-validate/internal/provider
        inventory:
          files: ["**/internal/inventory/**", "!$test"]
          deny:
            - pkg: github.com/terraformprovidervalidate/terraform-provider-validate/internal/provider
            - pkg: github.com/terraformprovidervalidate/terraform-provider-validate/internal/checks
        engine:
          files: ["**/internal/engine/**", "!$test"]
          deny:
            - pkg: github.com/terraformprovidervalidate/terraform-provider-validate/internal/provider
            - pkg: github.com/terraformprovidervalidate/terraform-provider-validate/internal/checks
            - pkg: github.com/terraformprovidervalidate/terraform-provider-validate/internal/inventory
        connection:
          files: ["**/internal/connection/**", "!$test"]
          deny:
            - pkg: github.com/terraformprovidervalidate/terraform-provider-validate/internal/provider
            - pkg: github.com/terraformprovidervalidate/terraform-provider-validate/internal/checks
            - pkg: github.com/terraformprovidervalidate/terraform-provider-validate/internal/inventory
            - pkg: github.com/terraformprovidervalidate/terraform-provider-validate/internal/engine
        transport:
          files: ["**/internal/transport/**", "!$test"]
          deny:
            - pkg: github.com/terraformprovidervalidate/terraform-provider-validate/internal/provider
            - pkg: github.com/terraformprovidervalidate/terraform-provider-validate/internal/checks
            - pkg: github.com/terraformprovidervalidate/terraform-provider-validate/internal/inventory
            - pkg: github.com/terraformprovidervalidate/terraform-provider-validate/internal/engine
            - pkg: github.com/terraformprovidervalidate/terraform-provider-validate/internal/connection
        base:
          files: ["**/internal/args/**", "**/internal/match/**", "**/internal/verdict/**", "!$test"]
          deny:
            - pkg: github.com/terraformprovidervalidate/terraform-provider-validate/internal/provider
            - pkg: github.com/terraformprovidervalidate/terraform-provider-validate/internal/checks
            - pkg: github.com/terraformprovidervalidate/terraform-provider-validate/internal/inventory
            - pkg: github.com/terraformprovidervalidate/terraform-provider-validate/internal/engine
            - pkg: github.com/terraformprovidervalidate/terraform-provider-validate/internal/connection
            - pkg: github.com/terraformprovidervalidate/terraform-provider-validate/internal/transport
        only-the-provider-knows-terraform:
          files: ["**/internal/**", "!**/internal/provider/**", "!**/internal/testing/**", "!$test"]
          deny:
            - pkg: github.com/hashicorp/terraform-
        product:
          files: ["$all", "!**/internal/testing/**", "!$test"]
          deny:
            - pkg: github.com/terraformprovidervalidate/terraform-provider-validate/internal/testing
    lll:
      line-length: 150
      tab-width: 2
    exhaustive:
      default-signifies-exhaustive: true
    nolintlint:
      require-explanation: true
      require-specific: true
    thelper:
      tb:
        name: false
  exclusions:
    presets:
      - std-error-handling

formatters:
  enable:
    - gofumpt
    - goimports

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
