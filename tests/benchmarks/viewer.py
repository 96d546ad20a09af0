"""Page times at 10,000 notes, as ratios to those at 1,000. Ten would mean that a page reads every note.

Run with `python tests/benchmarks/viewer.py`. Search is by keywords only.
"""

import random
import statistics
import time
from contextlib import ExitStack

from bench import scratch
from dotmem.notes import dates
from dotmem.notes.note import OBSERVATION_TYPES
from support.viewer import Viewer
from support.world import Shop

SIZES = (1_000, 10_000)
ROUNDS = 15
WORDS = [f"{stem}{number}" for number in range(200) for stem in ("pool", "cart", "tax", "queue", "index")]
PAGES = {
    "stream": "",
    "stream, page 20": "?page=20",
    "filtered": "?type=decision&file=shop",
    "search": "?q=pool7+queue12+tax3",
    "sessions": "sessions",
    "note": "notes/n500",
    "history": "notes/n500/history",
    "timeline": "notes/n500/timeline",
    "next start": "context",
    "activity": "activity",
    "settings": "settings",
}


def notes(size):
    chance = random.Random(1)
    for number in range(size):
        yield {
            "id": f"n{number}",
            "type": chance.choice((*OBSERVATION_TYPES, "lesson")) if number % 10 else "session",
            "title": " ".join(chance.choices(WORDS, k=8)),
            "body": "\n".join("- " + " ".join(chance.choices(WORDS, k=15)) for _ in range(5)),
            "created": dates.iso(time.time() - number * 365 * 86400 / size),
            "concepts": chance.choices(WORDS[:40], k=2),
            "files": ["shop/cart.py"],
            "session": f"s{number // 10}",
        }


def milliseconds(viewer, path):
    start = time.perf_counter()
    assert viewer.get(path).status == 200
    return 1000 * (time.perf_counter() - start)


def main():
    with scratch() as folder, ExitStack() as stack:
        viewers = []
        for size in SIZES:
            shop = Shop(folder / f"shop{size}").init()
            shop.add(*notes(size))
            viewers.append(Viewer(shop.root))
            stack.callback(viewers[-1].stop)
        print(f"{'median':18}{SIZES[0]:>10,}{SIZES[1]:>10,}{'ratio':>7}")
        for name, path in PAGES.items():
            rounds = [[milliseconds(viewer, path) for viewer in viewers] for _ in range(ROUNDS)]
            small, large = map(statistics.median, zip(*rounds, strict=True))
            print(f"{name:18}{small:7.0f} ms{large:7.0f} ms{large / small:7.1f}", flush=True)


if __name__ == "__main__":
    main()
