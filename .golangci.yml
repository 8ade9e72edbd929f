version: "2"

run:
  build-tags: [long]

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
            - "**/internal/{admission,config,cpython,pysource,dataset,dispatch,embedded,filecache,forecast,input,ranking,report,rulebook,runtimes,sampler,scoring,similar,submission}/*.go"
            - "**/sandbox/*.go"
            - "!$test"
          allow:
            - graderd/configs
            - graderd/internal/contest
            - graderd/internal/cpython
            - graderd/internal/dispatch
            - graderd/internal/filecache
            - graderd/internal/forecast
            - graderd/internal/input
            - graderd/internal/pysource
            - graderd/internal/ranking
            - graderd/internal/rulebook
            - graderd/internal/scoring
            - graderd/internal/submission
          deny: [{ pkg: graderd/, desc: the bottom layer sees only itself }]
        dispatch:
          list-mode: lax
          files: ["**/internal/dispatch/*.go", "!$test"]
          allow: [graderd/internal/contest]
          deny: [{ pkg: graderd/, desc: dispatch is pure }]
        metering:
          list-mode: lax
          files: ["**/metering/*.go", "!$test"]
          allow: [graderd/internal/contest, graderd/internal/cpython, graderd/internal/sampler, graderd/sandbox]
          deny: [{ pkg: graderd/, desc: metering measures and never judges }]
        services:
          list-mode: lax
          files: ["**/{queue,store}/*.go", "!$test"]
          allow: [graderd/internal/contest, graderd/migrations]
          deny: [{ pkg: graderd/, desc: "queue and store hold no rules, and know nothing of each other" }]
        grader:
          list-mode: lax
          files: ["**/internal/grader/*.go", "!$test"]
          allow: [graderd/internal/contest, graderd/internal/dispatch, graderd/internal/pysource, graderd/internal/scoring, graderd/internal/submission]
          deny: [{ pkg: graderd/, desc: grader knows its workers only as an interface }]
        workers:
          files: ["**/internal/{doctor,host}/*.go", "!$test"]
          deny:
            - { pkg: graderd/store, desc: grading needs no database }
            - { pkg: graderd/queue, desc: grading needs no NATS }
        # web imports only these and the layers below them, and so never containerd.
        serving:
          files: ["**/internal/{api,blob,client,intake,loop,outbox,people,publish,rescore,review,rounds,shards,space,standing,teams,web}/*.go", "!$test"]
          deny:
            - { pkg: graderd/sandbox, desc: serving runs no containers }
            - { pkg: graderd/metering, desc: serving runs no containers }
            - { pkg: graderd/internal/host, desc: serving runs no containers }
            - { pkg: graderd/internal/doctor, desc: serving runs no containers }
            - { pkg: graderd/internal/runner, desc: serving runs no containers }
            - { pkg: graderd/internal/sharing, desc: serving runs no containers }
        top:
          files: ["$all", "!**/cmd/**", "!$test"]
          deny:
            - { pkg: graderd/internal/daemon, desc: for cmd only }
            - { pkg: graderd/internal/web, desc: for cmd only }
            - { pkg: graderd/internal/client, desc: for cmd only }
        operations:
          files: ["$all", "!**/cmd/**", "!**/internal/{client,web}/**", "!$test"]
          deny: [{ pkg: graderd/internal/api, desc: "for commands, routes and their client only" }]
        drivers:
          files: ["$all", "!**/{queue,store}/*.go", "!**/internal/{embedded,testbed}/**", "!$test"]
          deny:
            - { pkg: github.com/jackc/pgx, desc: all SQL is in store }
            - { pkg: github.com/nats-io, desc: all use of NATS is in queue }
        s3:
          files: ["$all", "!**/internal/{blob,testbed}/**", "!$test"]
          deny: [{ pkg: github.com/minio/minio-go, desc: all use of S3 is in blob }]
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
