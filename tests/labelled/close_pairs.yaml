# Whether a person should compare two rules, because one may repeat or reverse the other. Model-labelled.
floor: 0.8
cases:
  - {one: Use tabs for indentation, other: Use spaces for indentation, expect: true}
  - {one: Always use pnpm, other: Never use pnpm, expect: true}
  - {one: Use Redis for the session cache, other: Use Postgres for the session cache, expect: true}
  - {one: The upload timeout is 30 seconds, other: The upload timeout is 60 seconds, expect: true}
  - {one: Squash commits before merging, other: Do not squash commits, expect: true}
  - {one: Antworte immer auf Deutsch, other: Antworte immer auf Englisch, expect: true}
  - {one: Answer in Spanish, other: Reply in English, expect: true}
  - {one: Use tabs for indentation, other: Use pnpm for packages, expect: false}
  - {one: Never push to main, other: Never commit secrets, expect: false}
  - {one: Run the linter before a commit, other: Write commit messages in French, expect: false}
  - {one: Keep prices in cents, other: Keep functions short, expect: false}
  - {one: Always sign tags, other: Always add tests, expect: false}
