"""What the benchmarks share: a scratch home, realistic stores, and timing against a bare interpreter."""

import json
import os
import random
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager, nullcontext
from itertools import accumulate
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1]))

from dotmem.notes import dates

BARE = [sys.executable, "-c", "pass"]
clock = time.perf_counter  # times processes; a benchmark may put `cpu_time` in its place


def cpu_time():
    """The seconds of CPU time that this process's finished children have used. It needs POSIX."""
    import resource

    children = resource.getrusage(resource.RUSAGE_CHILDREN)
    return children.ru_utime + children.ru_stime


@contextmanager
def scratch(model="none", keep=None):
    """A folder to work in, with an environment that cannot reach the user's own. `keep` names one that stays."""
    with nullcontext(keep) if keep else tempfile.TemporaryDirectory(prefix="dotmem-bench-") as folder:
        os.makedirs(folder, exist_ok=True)
        path = os.environ["PATH"]
        os.environ.clear()
        os.environ.update(PATH=path, HOME=folder, LANG="C.UTF-8", HF_HUB_OFFLINE="1", DOTMEM_OBSERVER="rules")
        os.environ["DOTMEM_EMBEDDING_MODEL"] = str(model)
        Path(folder, ".gitconfig").write_text(
            "[user]\nname = Dev\nemail = dev@example.com\n[init]\ndefaultBranch = main\n"
        )
        yield Path(folder).resolve()


def read_rows(path):
    return [json.loads(line) for line in Path(path).read_text(encoding="utf-8").split("\n") if line]


def timed(function, *arguments, **options):
    start = time.perf_counter()
    function(*arguments, **options)
    return time.perf_counter() - start


def process(argv, stdin="", cwd=None, check=True):
    """Seconds, and the output."""
    start = clock()
    done = subprocess.run(argv, input=stdin.encode(), stdout=subprocess.PIPE, cwd=cwd, check=check)
    return clock() - start, done.stdout.decode()


def against_bare(measure, rounds):
    """The median seconds of `measure(round)`, and that over the median of `python -c pass`, run in turns."""
    pairs = [(measure(number), process(BARE)[0]) for number in range(rounds)]
    ours, bare = (statistics.median(column) for column in zip(*pairs, strict=True))
    return ours, ours / bare


def table(header, rows):
    print("\n".join(f"| {' | '.join(map(str, row))} |" for row in (header, ["---"] * len(header), *rows)), flush=True)


class Author:
    """Makes up notes whose words follow Zipf's law. The words come from the standard library's documentation."""

    def __init__(self, seed=0):
        import re
        from collections import Counter
        from pydoc_data.topics import topics

        self.rng = random.Random(seed)
        common = [word for word, _ in Counter(re.findall("[a-z]{2,}", " ".join(topics.values()).lower())).most_common()]
        nouns = common[60:]
        self.words = common + [f"{self.rng.choice(nouns)}_{self.rng.choice(nouns)}" for _ in range(20_000)]
        self.weights = list(accumulate(1 / (rank + 3) for rank in range(len(self.words))))
        self.concepts = nouns[:80]
        self.files = [f"shop/{folder}/{name}.py" for folder in nouns[100:120] for name in nouns[200:220]]

    def sentence(self, length):
        return " ".join(self.rng.choices(self.words, cum_weights=self.weights, k=length)).capitalize()

    def note(self, days_ago):
        kinds = {
            "discovery": 30,
            "change": 20,
            "bugfix": 16,
            "feature": 12,
            "session": 12,
            "refactor": 5,
            "decision": 4,
            "lesson": 1,
        }
        [kind] = self.rng.choices(list(kinds), list(kinds.values()))
        facts = "\n".join(f"- {self.sentence(12)}" for _ in range(3))
        return {
            "type": kind,
            "title": self.sentence(10),
            "body": f"## Next steps\n{facts}" if kind == "session" else f"{facts}\n\n{self.sentence(45)}.",
            "created": dates.iso(time.time() - days_ago * 86400),
            "concepts": [self.concepts[int(self.rng.paretovariate(0.6)) % 80], self.rng.choice(self.concepts)],
            "files": self.rng.sample(self.files, 2),
            "session": f"s{int(days_ago * 10)}",
            "branch": "main",
        }
