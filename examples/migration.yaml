# A migration in stages: nothing builds on the schema until it is proven, and a
# person approves before the old column goes.
#
#   reeve plan run examples/migration.yaml
goal: Move accounts from login names to email addresses
steps:
  - id: schema
    state: The accounts table has an email column
    prompt: Add a migration that adds accounts.email and fills it from login.
    context: [db/schema.sql]
    constraints: [Keep the login column for now]
    checks: [make test-db]

  - id: api
    state: Account endpoints read and write the email
    prompt: Use the new column in the API.
    blocked_by: [schema]
    pattern: pair
    checks: [make test-api]

  - id: reports
    state: Reports group accounts by their email
    prompt: Use the new column in the reports.
    blocked_by: [schema]
    checks: [make test-reports]

  - id: unused
    state: No code reads the login column
    blocked_by: [api, reports]
    pattern: gate
    approve: true
    checks: [{absent: 'accounts\.login', in: 'src/**'}]

  - id: drop
    state: The login column has been dropped
    prompt: Add a migration that drops accounts.login.
    blocked_by: [unused]
    checks: [make test-db, {file: db/003_drop_login.sql}]
