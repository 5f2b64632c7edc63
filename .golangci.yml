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
    # Imports run down the list in docs/architecture.md, never up. Each rule allows a row what lies below it.
    depguard:
      rules:
        gitstore:
          files: ["**/gitstore/*.go", "**/gitstore/gitcmd/*.go", "**/watcher/*.go", "!$test"]
          deny: &upwards
            - { pkg: "specwatch/", desc: "imports run down the list in docs/architecture.md" }
        gitstore-halves:
          files: ["**/gitstore/history/*.go", "**/gitstore/clone/*.go", "!$test"]
          list-mode: lax
          allow: [specwatch/gitstore$, specwatch/gitstore/gitcmd]
          deny: *upwards
        snapshot:
          files: ["**/gitstore/snapshot/*.go", "!$test"]
          list-mode: lax
          allow: [specwatch/gitstore$, specwatch/gitstore/gitcmd, specwatch/gitstore/clone]
          deny: *upwards
        diag:
          files: ["**/openspec/diag/*.go", "**/openspec/threeway/*.go", "!$test"]
          deny: *upwards
        disk-and-spec:
          files: ["**/openspec/disk/*.go", "**/openspec/spec/*.go", "!$test"]
          list-mode: lax
          allow: [specwatch/openspec/diag]
          deny: *upwards
        account:
          files: ["**/openspec/merge/account/*.go", "!$test"]
          list-mode: lax
          allow: [specwatch/openspec/diag, specwatch/openspec/spec]
          deny: *upwards
        merge:
          files: ["**/openspec/merge/*.go", "!$test"]
          list-mode: lax
          allow: [specwatch/openspec/diag, specwatch/openspec/spec, specwatch/openspec/merge/account, specwatch/openspec/threeway]
          deny: *upwards
        openspec:
          files: ["**/openspec/*.go", "!$test"]
          list-mode: lax
          allow: [specwatch/openspec/]
          deny: *upwards
        approvals-and-evidence:
          files: ["**/phases/approvals/*.go", "**/phases/evidence/*.go", "**/phases/notes/*.go", "!$test"]
          list-mode: lax
          allow: [specwatch/openspec/diag, specwatch/openspec/spec, specwatch/openspec/threeway, specwatch/phases/notes, specwatch/phases/approvals]
          deny: *upwards
        phases:
          files: ["**/phases/*.go", "!$test"]
          list-mode: lax
          allow: [specwatch/openspec, specwatch/phases/]
          deny: *upwards
        resolver:
          files: ["**/resolver/*.go", "!$test"]
          list-mode: lax
          allow: [specwatch/openspec, specwatch/phases]
          deny: *upwards
        state:
          files: ["**/daemon/state/*.go", "**/daemon/mergetool/*.go", "!$test"]
          list-mode: lax
          deny: &upwards-in-daemon
            - { pkg: "specwatch/daemon", desc: "imports run down the list in docs/architecture.md" }
        agent-and-store:
          files: ["**/daemon/agent/*.go", "**/daemon/store/*.go", "!$test"]
          list-mode: lax
          allow: [specwatch/daemon/state]
          deny: *upwards-in-daemon
        workspace:
          files: ["**/daemon/workspace/*.go", "!$test"]
          list-mode: lax
          allow: [specwatch/daemon/state, specwatch/daemon/agent, specwatch/daemon/store]
          deny: *upwards-in-daemon
        change:
          files: ["**/daemon/change/*.go", "!$test"]
          list-mode: lax
          allow: [specwatch/daemon/state, specwatch/daemon/agent, specwatch/daemon/store, specwatch/daemon/workspace]
          deny: *upwards-in-daemon
        runner:
          files: ["**/daemon/runner/*.go", "!$test"]
          list-mode: lax
          allow: [specwatch/daemon/state, specwatch/daemon/agent, specwatch/daemon/store, specwatch/daemon/workspace, specwatch/daemon/change]
          deny: *upwards-in-daemon
        query:
          files: ["**/daemon/query/*.go", "!$test"]
          list-mode: lax
          allow:
            - specwatch/daemon/state
            - specwatch/daemon/agent
            - specwatch/daemon/store
            - specwatch/daemon/workspace
            - specwatch/daemon/change
            - specwatch/daemon/runner
          deny: *upwards-in-daemon
        project:
          files: ["**/daemon/project/*.go", "!$test"]
          list-mode: lax
          allow:
            - specwatch/daemon/state
            - specwatch/daemon/agent
            - specwatch/daemon/store
            - specwatch/daemon/workspace
            - specwatch/daemon/change
            - specwatch/daemon/runner
            - specwatch/daemon/query
          deny: *upwards-in-daemon
        loop:
          files: ["**/daemon/*.go", "!$test"]
          list-mode: lax
          allow:
            - specwatch/daemon/state
            - specwatch/daemon/agent
            - specwatch/daemon/store
            - specwatch/daemon/workspace
            - specwatch/daemon/change
            - specwatch/daemon/runner
            - specwatch/daemon/query
            - specwatch/daemon/project
          deny: *upwards-in-daemon
        front-ends:
          files: ["**/daemon/mcp/*.go", "**/daemon/review/*.go", "**/daemon/service/*.go", "!$test"]
          list-mode: lax
          allow:
            - specwatch/daemon/state
            - specwatch/daemon/agent
            - specwatch/daemon/store
            - specwatch/daemon/workspace
            - specwatch/daemon/change
            - specwatch/daemon/runner
            - specwatch/daemon/query
            - specwatch/daemon/project
            - specwatch/daemon/review/markdown
            - specwatch/daemon$
          deny: *upwards-in-daemon
        pure:
          files: ["**/phases/**", "**/openspec/spec/**", "**/openspec/merge/**", "**/openspec/diag/**", "**/openspec/threeway/**", "!$test"]
          deny:
            - { pkg: "os", desc: "this package does no I/O" }
            - { pkg: "net$", desc: "this package does no I/O" }
            - { pkg: "net/http", desc: "this package does no I/O" }
            - { pkg: "github.com/spf13/afero", desc: "this package does no I/O" }
        go-git:
          files: ["$all", "!**/gitstore/**"]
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
