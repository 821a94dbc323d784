goal: Give every account an email address
steps:
  - id: schema
    state: Accounts table has the email column
    prompt: Add the column. MIGRATE
    checks: [{run: grep -q email schema.sql}]
  - id: api
    state: Account endpoints return the email
    prompt: Return the new column from the API.
    blocked_by: [schema]
    pattern: tournament
    approaches: [Extend the LITERAL, Name the FIELDS once, Wrap it in a CLASS]
    checks: [{run: grep -q email api.py}]
  - id: docs
    state: The manual describes the new field
    prompt: Describe the field. MANUAL
    blocked_by: [schema]
    checks: [{file: accounts.md, contains: email}]
  - id: release
    state: Schema, API and manual agree
    pattern: gate
    blocked_by: [api, docs]
    checks: [{run: grep -l email schema.sql api.py accounts.md}]
