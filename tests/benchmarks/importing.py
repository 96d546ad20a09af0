"""Imports a heavy claude-mem user's few weeks, and a tenth of that, to show that the time grows in proportion.

Run with `python tests/benchmarks/importing.py [OBSERVATIONS] [EMBEDDING_MODEL]`.
"""

import os
import random
import sys
import time
from datetime import datetime, timedelta
from pydoc_data.topics import topics

from bench import scratch
from support.claude_mem import ClaudeMem
from support.world import Shop

WORDS = " ".join(topics.values()).split()  # technical prose that every Python has
PER_SESSION, PER_TURN = 50, 7


def fill(source, size):
    pick = random.Random(0)

    def prose(words):
        start = pick.randrange(len(WORDS) - words)
        return " ".join(WORDS[start : start + words])

    for number in range(size):
        session = f"s{number // PER_SESSION}"
        when = (datetime(2025, 3, 1) + timedelta(minutes=5 * number)).isoformat() + ".000Z"
        if number % PER_SESSION == 0:
            source.session(session)
        if number % PER_TURN == 0:
            parts = {part: prose(45) for part in ("investigated", "learned", "completed", "next_steps")}
            source.summarize(prose(14), session, created_at=when, **parts)
        source.observe(
            prose(8),
            session,
            subtitle=prose(16),
            facts=[prose(16) for _ in range(5)],
            narrative=prose(100),
            concepts=pick.sample(["gotcha", "pattern", "trade-off", "how-it-works", "what-changed"], 2),
            files_read=[f"/home/dev/shop/src/module{pick.randrange(300)}.py" for _ in range(3)],
            created_at=when,
        )


def measure(folder, size):
    shop, source = Shop(folder / "shop").init(), ClaudeMem(folder / "claude-mem.db")
    fill(source, size)
    for label in ("import", "again"):
        start, before = time.perf_counter(), sum(os.times()[2:4])
        imported = shop.json("import", source.path)["imported"]
        wall, cpu = time.perf_counter() - start, sum(os.times()[2:4]) - before
        print(f"{size:12,}  {label:8}{imported:7,}{wall:8.1f} s{cpu:8.1f} s", flush=True)


def main(size="7000", model="none"):
    print(f"{'observations':22}{'notes':>7}{'wall':>10}{'CPU':>10}")
    with scratch(model if model == "none" else os.path.abspath(model)) as folder:
        for observations in (int(size) // 10, int(size)):
            measure(folder / str(observations), observations)


if __name__ == "__main__":
    main(*sys.argv[1:])
