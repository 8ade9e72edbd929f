version: "2"

linters:
  default: standard
  enable:
    - bodyclose
    - depguard
    - errorlint
    - gocritic
    - misspell
    - modernize
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usetesting
  settings:
    errcheck:
      exclude-functions:
        - (*go.uber.org/zap.Logger).Sync
    usetesting:
      os-mkdir-temp: false # containers' users and sockets need a short path that anyone can pass through
    # Imports point one way. Each rule lists what of graderd a layer may not see.
    depguard:
      rules:
        contest:
          files: ["**/internal/contest/*.go"]
          deny: [{ pkg: graderd/, desc: contest imports nothing of ours }]
        pure:
          list-mode: lax
          files:
            - "**/sandbox/*.go"
            - "**/internal/{config,dataset,embedded,filecache,input,report,rulebook,scoring,submission}/*.go"
            - "!$test"
          allow: [graderd/configs, graderd/internal/contest, graderd/internal/filecache, graderd/internal/input, graderd/internal/rulebook]
          deny: [{ pkg: graderd/, desc: the bottom layer sees only pure packages }]
        services:
          list-mode: lax
          files: ["**/{metering,queue,store}/*.go", "!$test"]
          allow: [graderd/internal/contest, graderd/migrations, graderd/sandbox]
          deny: [{ pkg: graderd/, desc: "metering, queue and store know nothing of each other, or of what is above" }]
        workers:
          files: ["**/internal/{doctor,grader,host}/*.go", "!$test"]
          deny:
            - { pkg: graderd/store, desc: grading needs no database }
            - { pkg: graderd/queue, desc: grading needs no NATS }
            - { pkg: graderd/internal/dispatch, desc: dispatch is above }
        host:
          files: ["**/internal/host/*.go", "!$test"]
          deny: [{ pkg: graderd/internal/grader, desc: above host }, { pkg: graderd/internal/doctor, desc: above host }]
        views:
          list-mode: lax
          files: ["**/internal/{client,rescore}/*.go", "!$test"]
          allow: [graderd/internal/contest, graderd/internal/report, graderd/internal/rulebook, graderd/store]
          deny: [{ pkg: graderd/, desc: these only show what is stored }]
        web:
          files: ["$all", "!**/cmd/**", "!$test", "!**/internal/web/**"]
          deny: [{ pkg: graderd/internal/web, desc: for cmd only }, { pkg: graderd/internal/client, desc: for cmd only }]
        testbed:
          files: ["$all", "!$test", "!**/internal/testbed/**", "!**/bench/**"]
          deny: [{ pkg: graderd/internal/testbed, desc: for tests only }]
  exclusions:
    presets: [std-error-handling]

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [graderd]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
