"""A simulated year of daily sessions, written up by `rules` and aged daily. Checks the limits and prints the result.

python tests/benchmarks/year.py
"""

import random
import time
from unittest.mock import patch

from bench import scratch, table
from dotmem.events import event as kinds
from dotmem.events.event import Event
from dotmem.events.spool import Spool
from dotmem.operations.age import age
from dotmem.operations.save import Request, save
from dotmem.worker.drain import drain
from support.world import Shop

AREAS = ["cart", "orders", "billing", "search", "shipping", "accounts"]
THINGS = ["coupons", "refunds", "invoices", "addresses", "exports", "webhooks", "receipts", "quotas", "taxes"]
CAUSES = [
    ("were rounded twice", "AssertionError: totals differ by one cent"),
    ("were read before the transaction committed", "LookupError: row is not visible yet"),
    ("used local time where the API expects UTC", "ValueError: timestamp lies in the future"),
    ("kept a connection open after an error", "TimeoutError: pool has no free connection"),
    ("were cached without the customer's id", "AssertionError: saw another customer's data"),
]
ABILITIES = ["CSV export", "pagination", "an audit trail", "bulk editing", "retries", "soft deletion", "rate limits"]
CHOICES = [
    ("a queue", "cron", "retries come free"),
    ("UUIDs", "counters", "ids must not be guessable"),
    ("Postgres", "Redis", "it must survive a restart"),
]


def turn(rng):
    area, thing = rng.choice(AREAS), rng.choice(THINGS)
    edit = Event(kinds.TOOL, action=kinds.EDIT, paths=[f"shop/{area}.py"], text="-a\n-b\n+c")
    test = Event(kinds.TOOL, action=kinds.RUN, text=f"pytest tests/test_{area}.py")
    if (roll := rng.random()) < 0.45:
        cause, error = rng.choice(CAUSES)
        work = [test.replace(failed=True, output=error), edit, test]
        request, answer = f"Fix the {thing} bug in {area}", f"Root cause: {thing} in {area} {cause}."
    elif roll < 0.92:
        ability, work = rng.choice(ABILITIES), [edit, test]
        request, answer = f"Add {ability} for {thing}", f"Added {ability} for {thing} in {area}."
    else:
        new, old, why = rng.choice(CHOICES)
        request, work = f"Rework {thing} in {area}", [edit]
        answer = f"We chose {new} instead of {old} for {thing} in shop/{area}.py, because {why}."
    return [Event(kinds.PROMPT, text=request), *work, Event(kinds.ANSWER, text=answer)]


def main():
    rng, today = random.Random(0), time.time()
    with scratch() as folder:
        shop = Shop(folder / "shop").init()
        with shop.workspace() as workspace:
            for day in range(365):
                now = today - (364 - day) * 86400
                events = [*turn(rng), *turn(rng), Event(kinds.END)]
                for event in events:
                    origin = {"session": f"day{day}", "agent": "claude-code", "branch": "main", "time": now}
                    Spool(workspace.project.state.spool).append(event.replace(cwd=str(shop.root), **origin))
                drain(workspace)
                with patch("time.time", return_value=now):
                    for event in events:
                        if event.text.startswith("We chose"):  # The rules write no decision, so the agent saves it.
                            save(workspace, Request(event.text, type="decision", session=f"day{day}"))
                    if day % 4 == 0:
                        thing, area, (cause, _) = map(rng.choice, (THINGS, AREAS, CAUSES))
                        save(workspace, Request(f"LESSON: Check whether {thing} in {area} {cause}"))
                    age(workspace)
                page = (shop.store / "MEMORY.md").read_text()
                assert len(page.encode()) <= 25_000 and page.count("\n") <= 200
        lessons, summaries = shop.notes("lesson"), sorted(shop.store.glob("summaries/*/*.md"))
        chapters = sorted(shop.store.glob("handbook/*.md"))
        print(page, *(path.read_text() for path in (chapters[0], summaries[0], summaries[-1])), sep="\n\n")
        counts = [
            len(shop.notes()),
            len(shop.store_git("ls-files").splitlines()),
            len(lessons),
            len(chapters),
            len(summaries),
            page.count("\n"),
            len(page.encode()),
        ]
        table(["Notes", "Files", "Lessons", "Chapters", "Summaries", "Lines of MEMORY.md", "Its bytes"], [counts])


if __name__ == "__main__":
    main()
