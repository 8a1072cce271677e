# The registries find a release's files by name: see maintainers/releasing.md.
version: 2
project_name: terraform-provider-validate

builds:
  - binary: "{{ .ProjectName }}_v{{ .Version }}"
    # On one line, which the tests in internal/testing/release read.
    targets: [darwin_amd64, darwin_arm64, freebsd_amd64, freebsd_arm64, linux_amd64, linux_arm64, windows_amd64, windows_arm64]
    # As in GNUmakefile, so that both use one set of compiled packages.
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.version={{ .Version }}"]
    mod_timestamp: "{{ .CommitTimestamp }}"

archives:
  - name_template: "{{ .ProjectName }}_{{ .Version }}_{{ .Os }}_{{ .Arch }}"
    formats: [zip]
    files: [LICENSE]

checksum:
  name_template: "{{ .ProjectName }}_{{ .Version }}_SHA256SUMS"
  extra_files: &manifest
    - glob: terraform-registry-manifest.json
      name_template: "{{ .ProjectName }}_{{ .Version }}_manifest.json"

signs:
  # The signature must be binary, not armoured.
  - artifacts: checksum
    stdin: '{{ envOrDefault "GPG_PASSPHRASE" "" }}'
    args:
      - --batch
      - --no-armor
      - --pinentry-mode=loopback
      - --passphrase-fd=0
      - --local-user={{ .Env.GPG_FINGERPRINT }}
      - --output=${signature}
      - --detach-sign
      - ${artifact}

release:
  extra_files: *manifest
  prerelease: auto
  header: See CHANGELOG.md for what has changed.

changelog:
  disable: true
