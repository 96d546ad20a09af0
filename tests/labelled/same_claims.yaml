# Whether two titles say the same, so that the second is not written. Model-labelled.
floor: 0.9
cases:
  - {title: Close pool connections in a finally block, other: close the pool connection in finally blocks, expect: true}
  - {title: "Use pnpm, never npm", other: "Never use npm, use pnpm", expect: true}
  - {title: Squash before merging, other: squash before you merge, expect: true}
  - {title: "Use pnpm, never npm", other: "Never use pnpm, use npm", expect: false}
  - {title: Use Redis instead of Postgres, other: Use Postgres instead of Redis, expect: false}
  - {title: The timeout for uploads is 30 seconds, other: The timeout for uploads is 60 seconds, expect: false}
  - {title: Do not run migrations before the tests, other: Do run migrations before the tests, expect: false}
  - {title: Run the migrations before the nightly tests, other: Run the migrations after the nightly tests, expect: false}
  - {title: The orders endpoint needs a session token, other: The refunds endpoint needs a session token, expect: false}
  - {title: Use ruff for linting, other: Use shellcheck for linting, expect: false}
