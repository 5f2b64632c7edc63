version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - errorlint
    - exhaustive
    - gocritic
    - intrange
    - misspell
    - modernize
    - nilerr
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usetesting
  settings:
    staticcheck:
      checks: [all, -ST1000, -ST1003, -QF1008] # naming an embedded field is often clearer
    exhaustive:
      default-signifies-exhaustive: true
    # Imports run down the list in docs/architecture.md, never up.
    depguard:
      rules:
        leaves:
          files: ["**/watcher/*.go", "**/gitstore/*.go", "**/openspec/spec/*.go", "!$test"]
          deny:
            - { pkg: "specwatch/", desc: "this package is at the bottom of the list" }
        merge:
          files: ["**/openspec/merge/*.go", "**/openspec/merge/account/*.go", "!$test"]
          list-mode: lax
          allow: ["specwatch/openspec/spec", "specwatch/openspec/merge/account"]
          deny:
            - { pkg: "specwatch/", desc: "the merge builds on the parsers alone" }
        openspec:
          files: ["**/openspec/*.go", "!$test"]
          list-mode: lax
          allow: ["specwatch/openspec/"]
          deny:
            - { pkg: "specwatch/", desc: "the tree knows neither phases nor history" }
        phases:
          files: ["**/phases/*.go", "!$test"]
          list-mode: lax
          allow: ["specwatch/openspec"]
          deny:
            - { pkg: "specwatch/", desc: "phases decides from a snapshot of the tree" }
        resolver:
          files: ["**/resolver/*.go"]
          deny:
            - { pkg: "specwatch/daemon", desc: "imports run down the list" }
        workers:
          files: ["**/daemon/agent/*.go", "**/daemon/store/*.go", "**/daemon/project/*.go", "!$test"]
          deny:
            - { pkg: "specwatch/daemon$", desc: "imports run down the list" }
            - { pkg: "specwatch/daemon/mcp", desc: "imports run down the list" }
            - { pkg: "specwatch/daemon/review", desc: "imports run down the list" }
            - { pkg: "specwatch/daemon/service", desc: "imports run down the list" }
        pure:
          files: ["**/phases/*.go", "**/openspec/spec/*.go", "**/openspec/merge/**/*.go", "**/openspec/merge/*.go", "!$test"]
          deny:
            - { pkg: "os", desc: "this package does no I/O" }
            - { pkg: "net$", desc: "this package does no I/O" }
            - { pkg: "net/http", desc: "this package does no I/O" }
            - { pkg: "github.com/spf13/afero", desc: "this package does no I/O" }
        go-git:
          files: ["$all", "!**/gitstore/*.go"]
          deny:
            - { pkg: "github.com/go-git/", desc: "go-git stays inside gitstore" }
        fsnotify:
          files: ["$all", "!**/watcher/*.go"]
          deny:
            - { pkg: "github.com/fsnotify/", desc: "fsnotify stays inside watcher" }
  exclusions:
    presets: [comments, std-error-handling]

formatters:
  enable: [gofmt]
