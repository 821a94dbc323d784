version: "2"

run:
  timeout: 20m

linters:
  default: standard
  enable: [bodyclose, copyloopvar, depguard, errorlint, gocritic, misspell, nilerr, nolintlint, revive, unconvert, unparam, usestdlibvars]
  exclusions:
    presets: [std-error-handling]
    rules:
      - path: _test\.go
        linters: [depguard]
  settings:
    misspell:
      ignore-rules: [cancelled]
    gocritic:
      disabled-checks: [appendAssign]
    revive:
      rules:
        - name: exported
          arguments: [disableStutteringCheck]
        - name: package-comments
        - name: context-as-argument
          arguments: [{allowTypesBefore: "*testing.T,testing.TB"}]
        - name: error-return
        - name: indent-error-flow
        - name: superfluous-else
        - name: unreachable-code
    # Imports point down the layers in docs/architecture.md, and never up.
    depguard:
      rules:
        below-api:
          files: ["**/internal/sys/**"]
          deny:
            - {pkg: github.com/reeve/reeve/api, desc: it is in a higher layer}
        below-compat:
          files: ["**/internal/sys/**"]
          deny:
            - {pkg: github.com/reeve/reeve/internal/compat, desc: it is in a higher layer}
        below-tree:
          files: ["**/internal/{sys,compat}/**"]
          deny:
            - {pkg: github.com/reeve/reeve/internal/tree, desc: it is in a higher layer}
        below-store:
          files: ["**/internal/{sys,compat,tree}/**"]
          deny:
            - {pkg: github.com/reeve/reeve/internal/config, desc: it is in a higher layer}
            - {pkg: github.com/reeve/reeve/internal/store, desc: it is in a higher layer}
        below-provider:
          files: ["**/internal/{sys,compat,tree,config,store}/**"]
          deny:
            - {pkg: github.com/reeve/reeve/internal/provider, desc: it is in a higher layer}
        below-guard:
          files: ["**/internal/{sys,compat,tree,config,store,provider}/**"]
          deny:
            - {pkg: github.com/reeve/reeve/internal/guard, desc: it is in a higher layer}
        below-workspace:
          files: ["**/internal/{sys,compat,tree,config,store,provider,guard}/**"]
          deny:
            - {pkg: github.com/reeve/reeve/internal/workspace, desc: it is in a higher layer}
        below-core:
          files: ["**/internal/{sys,compat,tree,config,store,provider,guard,workspace}/**"]
          deny:
            - {pkg: github.com/reeve/reeve/internal/core, desc: it is in a higher layer}
        below-tools:
          files: ["**/internal/{sys,compat,tree,config,store,provider,guard,workspace,core}/**"]
          deny:
            - {pkg: github.com/reeve/reeve/internal/tools, desc: it is in a higher layer}
            - {pkg: github.com/reeve/reeve/internal/hooks, desc: it is in a higher layer}
        below-work:
          files: ["**/internal/{sys,compat,tree,config,store,provider,guard,workspace,core,tools,hooks}/**"]
          deny:
            - {pkg: github.com/reeve/reeve/internal/work/, desc: it is in a higher layer}
        below-engine:
          files: ["**/internal/{sys,compat,tree,config,store,provider,guard,workspace,core,tools,hooks,work}/**"]
          deny:
            - {pkg: github.com/reeve/reeve/internal/engine, desc: it is in a higher layer}
        below-host:
          files: ["**/internal/{sys,compat,tree,config,store,provider,guard,workspace,core,tools,hooks,work,engine}/**"]
          deny:
            - {pkg: github.com/reeve/reeve/internal/host, desc: it is in a higher layer}
        below-front:
          files: ["**/internal/{sys,compat,tree,config,store,provider,guard,workspace,core,tools,hooks,work,engine,host}/**"]
          deny:
            - {pkg: github.com/reeve/reeve/internal/front, desc: it is in a higher layer}
        api-stands-alone:
          files: ["**/api/**"]
          list-mode: lax
          allow: [github.com/reeve/reeve/internal/sys]
          deny:
            - {pkg: github.com/reeve/reeve/internal, desc: move the type into api}
        front-ends-speak-api:
          files: ["**/internal/front/**"]
          list-mode: lax
          allow:
            - github.com/reeve/reeve/internal/front
            - github.com/reeve/reeve/internal/host
            - github.com/reeve/reeve/internal/sys
          deny:
            - {pkg: github.com/reeve/reeve/internal, desc: "send a command of package api, or call host"}
        only-the-command-line-starts-a-host:
          files: ["**/internal/front/**", "!**/internal/front/{cli,fleet}/**"]
          deny:
            - {pkg: github.com/reeve/reeve/internal/host, desc: take an api.Conn}
        temporal-stays-in-the-fleet:
          files: ["!**/internal/{front,host}/fleet/**", "!**/cmd/reeve-fleet/**"]
          deny:
            - {pkg: go.temporal.io, desc: reeve must not link Temporal}
            - {pkg: github.com/reeve/reeve/internal/front/fleet, desc: reeve must not link Temporal}
            - {pkg: github.com/reeve/reeve/internal/host/fleet, desc: reeve must not link Temporal}
        tools-use-the-workspace:
          files: ["**/internal/tools/**"]
          deny:
            - {pkg: os/exec, desc: start processes through the workspace}

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/reeve/reeve]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
