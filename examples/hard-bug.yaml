# A hard bug: first pin it with a test, then let three approaches compete. Only
# a candidate that passes is merged, and none may touch the test.
#
#   reeve plan run examples/hard-bug.yaml
goal: Stop the cache from serving entries that have expired
steps:
  - id: reproduce
    state: A test shows the expired entry
    prompt: Write tests/expiry.sh, which fails for as long as an expired entry can be read.
    pattern: escalation
    protect: ['src/**']
    # Checks run again on the final tree, so this one must hold after the fix too.
    checks: [{file: tests/expiry.sh}]

  - id: fix
    state: An expired entry is never returned
    prompt: Make tests/expiry.sh pass.
    blocked_by: [reproduce]
    pattern: tournament
    approaches:
      - Compare the deadline on every read.
      - Evict from a timer.
      - Put the deadline in the key.
    rubric: true
    protect: ['tests/**']
    checks: [sh tests/expiry.sh, make test]
