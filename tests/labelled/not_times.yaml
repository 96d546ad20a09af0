# Queries that look as if they held a date, and ask about no time. Model-labelled.
floor: 0.95
cases:
  # Code, and what was pasted or quoted
  - {query: "-march=native wheels", expect: null}
  - {query: "gcc -O2 -march native", expect: null}
  - {query: "the bug in march.py", expect: null}
  - {query: "date.today() is wrong", expect: null}
  - {query: "why is last_week empty", expect: null}
  - {query: "git log --since yesterday", expect: null}
  - {query: "error: token expired 3 days ago", expect: null}
  - {query: "2026-03-02 10:00:01 ERROR no route", expect: null}
  - {query: "failed on 2026-03-02 10:00:01 with a timeout", expect: null}
  - {query: "Traceback\nfrom yesterday import x", expect: null}
  - {query: "the job skips \"yesterday\"", expect: null}
  - {query: "what does `last week` parse to", expect: null}
  - {query: "the report in reports/2024/march", expect: null}
  # Ordinary words and numbers
  - {query: "this may fail in may_retry", expect: null}
  - {query: "step 3 may fail", expect: null}
  - {query: "workers 2 and 3 may deadlock", expect: null}
  - {query: "this may be a race", expect: null}
  - {query: "ask April about port 2025", expect: null}
  - {query: "port 2025 is taken", expect: null}
  - {query: "metrics on 2024", expect: null}
  - {query: "a buffer of 2048 bytes", expect: null}
  - {query: "listen on 8080", expect: null}
  - {query: "upgrade from 18 to 20", expect: null}
  - {query: "between 10 and 13 workers", expect: null}
  - {query: "print the id in dec", expect: null}
  - {query: "file modes in oct", expect: null}
  - {query: "the solver is stuck in sat", expect: null}
  - {query: "add a second worker", expect: null}
  - {query: "what did we do about the last commit", expect: null}
  - {query: "the last 3 commits", expect: null}
  - {query: "the first day of onboarding", expect: null}
  - {query: "the August theme colours", expect: null}
  # Lengths of time, and rules about time
  - {query: "tokens expire in 3 days", expect: null}
  - {query: "delete backups after 30 days", expect: null}
  - {query: "retry in a week", expect: null}
  - {query: "the cache lasts 24 hours", expect: null}
  - {query: "the last week of the month is dropped", expect: null}
  - {query: "the last two days of a month are dropped", expect: null}
  - {query: "the last day of February in leap years", expect: null}
  - {query: "never deploy on Fridays", expect: null}
  - {query: "the Monday report", expect: null}
  # The present
  - {query: "how does login work today", expect: null}
  - {query: "how does the new login work today", expect: null}
  - {query: "which database is used today", expect: null}
  - {query: "what should I work on this week", expect: null}
