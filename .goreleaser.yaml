# VERSION=1.2.3 goreleaser release --snapshot --clean builds a release in dist/.
version: 2
project_name: specwatch

snapshot:
  version_template: '{{ envOrDefault "VERSION" "0.0.0" }}'

# The .deb has the completions and the manual page, which the program itself writes.
before:
  hooks:
    - mkdir -p .packaging
    - go build -o .packaging/specwatch ./cmd/specwatch
    - sh -c 'for shell in bash zsh fish; do .packaging/specwatch completion $shell >.packaging/completion.$shell; done'
    - sh -c '.packaging/specwatch man | gzip -9n >.packaging/specwatch.1.gz'

builds:
  - main: ./cmd/specwatch
    env: [CGO_ENABLED=0]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.release={{ .Version }}"]
    targets: [linux_amd64, linux_arm64, darwin_amd64, darwin_arm64, windows_amd64, windows_arm64]

archives:
  - wrap_in_directory: true
    files: [LICENSE, README.md, CHANGELOG.md, docs/*, install.sh]
    format_overrides:
      - goos: windows
        formats: [zip]

nfpms:
  - formats: [deb]
    file_name_template: "specwatch_{{ .Version }}_{{ .Arch }}"
    maintainer: The specwatch authors
    section: devel
    priority: optional
    license: MIT
    recommends: [git]
    description: |-
      background service for spec-driven development
      Takes a change from proposal to archive as you tick boxes in any editor.
    contents:
      - { src: LICENSE, dst: /usr/share/doc/specwatch/copyright }
      - { src: .packaging/completion.bash, dst: /usr/share/bash-completion/completions/specwatch }
      - { src: .packaging/completion.zsh, dst: /usr/share/zsh/vendor-completions/_specwatch }
      - { src: .packaging/completion.fish, dst: /usr/share/fish/vendor_completions.d/specwatch.fish }
      - { src: .packaging/specwatch.1.gz, dst: /usr/share/man/man1/specwatch.1.gz }

checksum:
  name_template: SHA256SUMS
