# The days that a question asks about, if it is asked at noon on Wednesday 18 June 2025. Model-labelled.
floor: 0.95
cases:
  # Counted back from today
  - {query: "what did we do yesterday?", expect: "2025-06-17"}
  - {query: "What did I fix today", expect: "2025-06-18"}
  - {query: "yesterday's deploy", expect: "2025-06-17"}
  - {query: "the crash from the day before yesterday", expect: "2025-06-16"}
  - {query: "what broke last night", expect: "2025-06-17"}
  - {query: "which tests failed this morning", expect: "2025-06-18"}
  - {query: "the review yesterday afternoon", expect: "2025-06-17"}
  - {query: "the cache bug from last week", expect: "2025-06-09 to 2025-06-15"}
  - {query: "what is new this week", expect: "2025-06-16 to 2025-06-22"}
  - {query: "decisions last month", expect: "2025-05-01 to 2025-05-31"}
  - {query: "migrations we wrote last year", expect: "2024-01-01 to 2024-12-31"}
  - {query: "the outage 3 days ago", expect: "2025-06-15"}
  - {query: "what did we merge two weeks ago", expect: "2025-06-02 to 2025-06-08"}
  - {query: "the refactor a month ago", expect: "2025-05-01 to 2025-05-31"}
  - {query: "why did we upgrade to python 3 last week", expect: "2025-06-09 to 2025-06-15"}
  - {query: "who saw error 500 yesterday", expect: "2025-06-17"}
  - {query: "what did we do over the weekend", expect: "2025-06-14 to 2025-06-15"}
  - {query: "what did we roll back yesterday and why", expect: "2025-06-17"}
  - {query: "Last week, what went wrong with billing?", expect: "2025-06-09 to 2025-06-15"}
  # Up to now
  - {query: "errors in the last 3 days", expect: "from 2025-06-15"}
  - {query: "in the past two weeks", expect: "from 2025-06-04"}
  - {query: "summarize the last week", expect: "from 2025-06-11"}
  - {query: "what changed in the last few days", expect: "from 2025-06-13"}
  - {query: "failures in the last 24 hours", expect: "from 2025-06-17"}
  - {query: "lessons of the past month", expect: "from 2025-05-19"}
  - {query: "flaky tests over the last three months", expect: "from 2025-03-20"}
  - {query: "deploys since Monday", expect: "from 2025-06-16"}
  - {query: "what happened since yesterday", expect: "from 2025-06-17"}
  - {query: "schema changes since last week", expect: "from 2025-06-09"}
  - {query: "incidents since 2025-03-02", expect: "from 2025-03-02"}
  # Named days, months and years
  - {query: "why did we drop redis in March", expect: "2025-03-01 to 2025-03-31"}
  - {query: "what did we ship in may", expect: "2025-05-01 to 2025-05-31"}
  - {query: "the audit in November", expect: "2024-11-01 to 2024-11-30"}
  - {query: "what did we do in Mar", expect: "2025-03-01 to 2025-03-31"}
  - {query: "billing in early March", expect: "2025-03-01 to 2025-03-31"}
  - {query: "the freeze last December", expect: "2024-12-01 to 2024-12-31"}
  - {query: "the March 2024 incident", expect: "2024-03-01 to 2024-03-31"}
  - {query: "what changed on 3 May 2025", expect: "2025-05-03"}
  - {query: "the release on 3 May", expect: "2025-05-03"}
  - {query: "what happened on April 2nd", expect: "2025-04-02"}
  - {query: "the hotfix of January 15, 2025", expect: "2025-01-15"}
  - {query: "notes from the 4th of June", expect: "2025-06-04"}
  - {query: "what did we do on friday", expect: "2025-06-13"}
  - {query: "the demo last Thursday", expect: "2025-06-12"}
  - {query: "what did we decide in 2024", expect: "2024-01-01 to 2024-12-31"}
  - {query: "what was deployed on 2025-02-11", expect: "2025-02-11"}
  - {query: "work during 2025-02", expect: "2025-02-01 to 2025-02-28"}
  # Ranges and open ends
  - {query: "between March and May", expect: "2025-03-01 to 2025-05-31"}
  - {query: "what changed between 10 and 13 March", expect: "2025-03-10 to 2025-03-13"}
  - {query: "deploys 10-13 March 2024", expect: "2024-03-10 to 2024-03-13"}
  - {query: "billing from Dec 21 to 27", expect: "2024-12-21 to 2024-12-27"}
  - {query: "work from December 20 2024 until December 25 2024", expect: "2024-12-20 to 2024-12-25"}
  - {query: "work after March 20 2024 and before March 25 2024", expect: "2024-03-21 to 2024-03-24"}
  - {query: "what did we do from Monday through Tuesday", expect: "2025-06-16 to 2025-06-17"}
  - {query: "commits between 2025-01-05 and 2025-01-09", expect: "2025-01-05 to 2025-01-09"}
  - {query: "how did auth work before April", expect: "up to 2025-03-31"}
  - {query: "bugs found after 5 June", expect: "from 2025-06-06"}
  - {query: "what we knew until last month", expect: "up to 2025-05-31"}
  # Japanese
  - {query: "先週の決定は", expect: "2025-06-09 to 2025-06-15"}
  - {query: "昨日は何をした", expect: "2025-06-17"}
  - {query: "3日前に何をした", expect: "2025-06-15"}
  - {query: "3月の障害について", expect: "2025-03-01 to 2025-03-31"}
  - {query: "2024年6月以降の変更", expect: "from 2024-06-01"}
  - {query: "2024年6月までの変更", expect: "up to 2024-06-30"}
