"""A long made-up history: how soon it can be searched, and what it costs the hooks and `why`.

python tests/benchmarks/history.py --model MODEL_FOLDER [--commits 100000]
"""

import argparse
import os
import shutil
import subprocess
import time

import bench
import scale
from bench import Author, against_bare, process, scratch, timed
from dotmem.project import schedule
from support.world import DOTMEM, Shop

FUNCTIONS = 30  # in each file


def add_commits(shop, author, count, files):
    """Each changes one function in each of a few files, and half of them give a reason."""
    start = int(time.time()) - 600 * count
    branch = shop.git("symbolic-ref", "HEAD")
    with subprocess.Popen(["git", "fast-import", "--quiet"], cwd=shop.root, stdin=subprocess.PIPE, text=True) as git:
        git.stdin.write(f"reset {branch}\nfrom {shop.git('rev-parse', 'HEAD')}\n")
        for number in range(count):
            message = author.sentence(7) + (f"\n\n{author.sentence(45)}." if number % 2 else "")
            git.stdin.write(f"commit {branch}\ncommitter Dev <dev@example.com> {start + 600 * number} +0000\n")
            git.stdin.write(f"data {len(message)}\n{message}\n")
            for path in author.rng.sample(author.files, author.rng.choice((1, 1, 2, 3))):
                values = files.setdefault(path, [0] * FUNCTIONS)
                values[author.rng.randrange(FUNCTIONS)] = author.rng.getrandbits(32)
                text = "".join(f"def step_{at}():\n    return {value}\n\n" for at, value in enumerate(values))
                git.stdin.write(f"M 644 inline {path}\ndata {len(text)}\n{text}\n")
        git.stdin.close()
    shop.git("reset", "-q", "--hard")


def measure(folder, count, rounds):
    author, files = Author(), {}
    small, shop = Shop(folder / "small"), Shop(folder / "shop")
    add_commits(shop, author, count, files)
    shop.git("gc", "-q")

    def command(*arguments, where=shop):
        return process([*DOTMEM, *arguments], cwd=where.root)[0]

    for _ in range(2):  # The first prepares the model.
        shutil.rmtree(small.store, ignore_errors=True)
        usual = command("init", "--agent", "none", where=small)
        small.settle()
    yield "`init`, against a history of one commit", f"{command('init', '--agent', 'none') / usual:.1f}×"
    started = time.perf_counter()
    command("search", author.sentence(5))
    yield "Until the newest 2,000 can be searched", f"{time.perf_counter() - started:.1f} s"
    shop.settle()
    yield "Until all can", f"{time.perf_counter() - started:.0f} s"
    shutil.rmtree(shop.project.state.cache)
    worker = [*DOTMEM, "work", "--checkout", shop.root]
    yield "Worker, peak memory", scale.peak_megabytes(worker, shop.root)
    add_commits(shop, author, 10, files)
    yield "The worker after a pull of 10 commits", f"{timed(process, worker, cwd=shop.root):.1f} s"

    search = against_bare(lambda _: command("search", author.sentence(14)), 5)
    yield "Cold search", search
    path = author.files[0]
    why = against_bare(lambda _: command("why", f"{path}:5"), 5)
    for blame in (["git", "blame"], ["git", "blame", "-L5,5"]):
        _, ratio = against_bare(lambda _, blame=blame: process([*blame, path], cwd=shop.root)[0], 5)
        yield f"`why`, against twice `{' '.join(blame)}` and a cold search", f"{why[1] / (2 * ratio + search[1]):.2f}×"

    shop.add({"type": "lesson", "title": scale.TITLE, "body": f"- {scale.ERROR}", "files": ["shop/cart.py"]})
    schedule.mark_done(shop.project, "upkeep")
    shop.dotmem("flush")
    bench.clock = bench.cpu_time
    yield from scale.hooks(shop, rounds)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--model", type=os.path.abspath, default=None)
    parser.add_argument("--commits", type=int, default=100_000)
    parser.add_argument("--rounds", type=int, default=15)
    options = parser.parse_args()
    with scratch(options.model or "none") as folder:
        for name, result in measure(folder, options.commits, options.rounds):
            print(f"{name}: {scale.cell(result)}", flush=True)


if __name__ == "__main__":
    main()
