version: "2"

run:
  build-tags: [lab, soak]
  allow-serial-runners: true

issues:
  max-issues-per-linter: 0
  max-same-issues: 0

linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - gocritic
    - intrange
    - misspell
    - nilerr
    - nolintlint
    - nosprintfhostport
    - revive
    - rowserrcheck
    - unconvert
    - unparam
    - usestdlibvars

  settings:
    nolintlint:
      require-explanation: true
      require-specific: true

    # Imports point down: starter and worker -> workflows -> activities -> pkg.
    # The patterns start at this file's directory, since workflows/internal is
    # not internal, and the checkout itself may lie under a "pkg".
    depguard:
      rules:
        pkg:
          files: ["${config-path}/pkg/**"]
          deny:
            - {pkg: go.temporal.io, desc: pkg holds plain libraries; Temporal belongs in activities and above}
            - {pkg: github.com/slipway-k8s/slipway/activities, desc: &down imports point down}
            - &workflows {pkg: github.com/slipway-k8s/slipway/workflows, desc: *down}
            - &worker {pkg: github.com/slipway-k8s/slipway/worker, desc: *down}
            - &starter {pkg: github.com/slipway-k8s/slipway/starter, desc: *down}
        internal:
          files: ["${config-path}/internal/**"]
          deny:
            - {pkg: github.com/slipway-k8s/slipway/activities, desc: *down}
            - *workflows
            - *worker
            - *starter
        activities:
          files: ["${config-path}/activities/**"]
          deny: [*workflows, *worker, *starter]
        workflows:
          files: ["${config-path}/workflows/**"]
          deny: [*worker, *starter]

  exclusions:
    presets: [std-error-handling]
