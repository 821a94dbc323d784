# A wide refactor: one step adds the new API, a step for each package moves to
# it side by side, and the old API goes once all of them are merged.
#
#   reeve plan run examples/wide-refactor.yaml --protect 'tests/**'
goal: Replace log_print with the structured logger
concurrency: 8
steps:
  - id: logger
    state: The log package offers a structured log_event
    prompt: Add log_event beside log_print in src/log.
    checks: [make test, {file: src/log/event.sh}]

  - id: callers
    state: Every package logs through log_event
    blocked_by: [logger]
    agent: engineer-fast
    constraints: [Change only your own package, Keep every message's wording]
    checks: [make test]
    steps:
      - id: billing
        prompt: Move src/billing to log_event.
        checks: [{absent: log_print, in: 'src/billing/**'}]
      - id: mail
        prompt: Move src/mail to log_event.
        checks: [{absent: log_print, in: 'src/mail/**'}]
      - id: search
        prompt: Move src/search to log_event.
        checks: [{absent: log_print, in: 'src/search/**'}]

  - id: cleanup
    state: The old logging function is gone
    prompt: Delete log_print.
    blocked_by: [callers]
    checks: [make test, {absent: log_print, in: 'src/**'}]
