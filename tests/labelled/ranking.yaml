# Notes of a web shop, and for each query the note that answers it, or null if none does. Model-labelled.
# The score is the mean reciprocal rank, by keywords alone. A query with no answer scores 1 if it finds nothing.
floor: 0.93
notes:
  - {id: pool, type: bugfix, title: Pool connections leak unless closed in a finally block, body: The database ran dry under load. See shop/db.py.}
  - {id: poolsize, type: decision, title: The connection pool holds 20 connections per worker, body: Postgres allows 200 and we run eight workers.}
  - {id: webhook, type: lesson, title: Stripe webhooks must be verified against the raw body, body: Parsing JSON first changes the bytes of the signature.}
  - {id: retries, type: bugfix, title: Customers were charged twice when Stripe retried a webhook, body: Events are now deduplicated by their id.}
  - {id: stripe, type: decision, title: Chose Stripe over Adyen for payments, body: Adyen has a monthly minimum that we would not reach.}
  - {id: bcrypt, type: bugfix, title: Login is slow because of the bcrypt cost, body: Lowered the work factor to 12 and added a test.}
  - {id: cookie, type: bugfix, title: Safari dropped the session cookie after login, body: SameSite=None also needs the Secure flag.}
  - {id: reset, type: feature, title: Password reset links expire after one hour, body: The token is signed and can be used once.}
  - {id: utc, type: lesson, title: Use UTC for all timestamps, body: Orders showed the wrong day for customers in Australia.}
  - {id: thumbs, type: change, title: Pictures are resized in a background job, body: A Celery task now makes the thumbnails.}
  - {id: celery, type: bugfix, title: Celery tasks ran twice after a deploy, body: The visibility timeout was shorter than the export task.}
  - {id: redis, type: decision, title: Dropped Redis for the job queue, body: Postgres with SKIP LOCKED is enough and is one service fewer.}
  - {id: rediscache, type: change, title: Product pages are cached in Redis for five minutes, body: Saving a product clears its key.}
  - {id: cents, type: lesson, title: Prices are integer cents, body: Never use floats for money. Rounding happens once in shop/money.py.}
  - {id: coupon, type: bugfix, title: KeyError coupon_rate in apply_discount, body: Old coupons have no rate so shop/cart.py now defaults it to zero.}
  - {id: stack, type: decision, title: Coupons do not stack, body: Only the larger discount applies to a cart.}
  - {id: vat, type: bugfix, title: VAT was rounded per line and not per invoice, body: Totals were off by a cent for large orders.}
  - {id: pdf, type: feature, title: Invoices are rendered to PDF with WeasyPrint, body: The image needs the pango library.}
  - {id: migrate, type: lesson, title: Run migrations before the tests, body: Otherwise pytest fails with UndefinedTable.}
  - {id: index, type: lesson, title: Create indexes concurrently in migrations, body: A plain CREATE INDEX locked the orders table for four minutes.}
  - {id: flaky, type: bugfix, title: test_checkout was flaky because tests shared a cart, body: Each test now gets its own fixture.}
  - {id: port, type: lesson, title: The test database listens on port 5433, body: Start it with docker compose up -d test-db or connections are refused.}
  - {id: node, type: bugfix, title: The frontend build ran out of memory in CI, body: Source maps are now off and NODE_OPTIONS raises the heap.}
  - {id: pnpm, type: decision, title: Use pnpm and not npm, body: The lockfile is pnpm-lock.yaml.}
  - {id: cors, type: bugfix, title: The admin app was blocked by CORS, body: The preflight request needs the Authorization header to be allowed.}
  - {id: nplus, type: bugfix, title: The order list made one query per row, body: selectinload for line items took the page from 3 s to 200 ms.}
  - {id: user, type: bugfix, title: getUserById returns null for deleted accounts, body: Callers in web/profile.ts now check for that.}
  - {id: mail, type: lesson, title: Mail from staging goes to Mailpit, body: No real customer receives email from staging.}
  - {id: rollback, type: lesson, title: Roll back a deploy with make release TAG=previous, body: Migrations are not undone.}
  - {id: stock, type: bugfix, title: Two buyers could get the last item in stock, body: The inventory row is now locked with SELECT FOR UPDATE to end the race.}
  - {id: csv, type: bugfix, title: Excel showed garbled names in the CSV export, body: The file now starts with a UTF-8 byte order mark.}
  - {id: limit, type: feature, title: The public API allows 100 requests a minute, body: Beyond the rate limit it answers 429 with Retry-After.}
cases:
  # Questions
  - {query: "why were the connections leaking?", expect: pool}
  - {query: how big is the connection pool, expect: poolsize}
  - {query: why did we pick Stripe for payments, expect: stripe}
  - {query: why did we drop redis, expect: redis}
  - {query: how long are product pages cached, expect: rediscache}
  - {query: "can a customer use two coupons on one cart?", expect: stack}
  - {query: how do I roll back a bad deploy, expect: rollback}
  - {query: which port does the test database use, expect: port}
  - {query: how should I store money, expect: cents}
  - {query: does staging send real emails, expect: mail}
  - {query: when does a reset link stop working, expect: reset}
  # Symptoms, partly in other words
  - {query: webhook signature check fails, expect: webhook}
  - {query: double charge, expect: retries}
  - {query: logged out on Safari, expect: cookie}
  - {query: logging in takes seconds and is slow, expect: bcrypt}
  - {query: order date is a day off, expect: utc}
  - {query: invoice total is wrong by one cent, expect: vat}
  - {query: migration locks the table, expect: index}
  - {query: checkout test fails at random, expect: flaky}
  - {query: overselling race, expect: stock}
  - {query: orders page is slow with too many queries, expect: nplus}
  - {query: broken accents in Excel, expect: csv}
  - {query: a background task runs twice, expect: celery}
  # Keywords, names and paths
  - {query: leak pool, expect: pool}
  - {query: shop/db.py, expect: pool}
  - {query: money.py, expect: cents}
  - {query: get_user_by_id, expect: user}
  - {query: THUMBNAIL, expect: thumbs}
  - {query: weasy, expect: pdf}
  - {query: "429", expect: limit}
  # Pasted errors
  - {query: "File \"/srv/app/shop/cart.py\", line 81, in apply_discount\nKeyError: 'coupon_rate'", expect: coupon}
  - {query: "psycopg.errors.UndefinedTable: relation \"orders\" does not exist", expect: migrate}
  - {query: "FATAL ERROR: Reached heap limit Allocation failed - JavaScript heap out of memory", expect: node}
  - {query: "blocked by CORS policy: Response to preflight request doesn't pass access control check", expect: cors}
  - {query: "OSError: cannot load library 'pango-1.0-0'", expect: pdf}
  # Not in memory
  - {query: kubernetes helm chart, expect: null}
  - {query: how do we translate the storefront into German, expect: null}
  - {query: violin glacier, expect: null}
  - {query: what is our GraphQL schema, expect: null}
  - {query: the of and, expect: null}
