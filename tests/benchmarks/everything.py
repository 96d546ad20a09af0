"""The CPU time of the hooks, commands, MCP tools and viewer pages, on a small store and on a large one. It needs Linux.

    python tests/benchmarks/everything.py --model MODEL_FOLDER [--keep FOLDER] [--stores large] [--only hooks]

The large store takes minutes to build, so `--keep` leaves both in a folder for the next run.
"""

import argparse
import json
import os
import subprocess
from pathlib import Path

import bench
import history
import scale
from bench import Author, against_bare, process, scratch, table
from dotmem.notes.chapter import SECTIONS
from dotmem.project import schedule
from dotmem.writing.handbook import MAX_CHAPTERS
from support import handbook
from support.viewer import Viewer
from support.world import DOTMEM, Shop

STORES = {"small": (100, 200, 90), "large": (2000, 20_000, 900)}  # sessions, commits and handbook lines
READING = (
    *("search {words}", "search --type lesson", "why {file}", "why {file}:5", "why {file}:step_3", "timeline {note}"),
    *("show {note}", "show {chapter}", "context", "todo", "recap", "log", "suggestions", "check", "status", "doctor"),
    *("promote {note} --to AGENTS.md --dry-run", "fold --dry-run", "age --dry-run", "export", "config", "import"),
    "stats",
)
WRITING = ("remember Measured {new}", "pin {note}", "pin {note} --off", "forget {note}", "restore {note}")
WRITING += ("flush", "reflect", "init --agent none")
TOOLS = (
    *("search query={words}", "why path={file}", "why path={file}:5", "timeline anchor={note}", "recap"),
    *("get_observations ids={note}", "get_observations ids={chapter}", "save_observation text=Measured-{new}"),
    *("update_memory", "update_memory id={note} action=confirm"),
)
PAGES = (
    *("", "?q={words}", "handbook", "review", "todo", "recap", "forgotten", "sessions", "session?id=c5", "context"),
    *("why?target={file}", "activity", "settings", "notes/{note}", "notes/{note}/history"),
    *("notes/{note}/timeline", "notes/{note}/edit"),
)


def build(root, sessions, commits, lines):
    author, shop = Author(seed=1), Shop(root)
    history.add_commits(shop, author, commits, {})
    shop.git("gc", "-q")
    shop.init()
    shop.dotmem("config", "history_commits", commits)
    scale.add_notes(shop, sessions, author)
    scale.add_sessions(shop, sessions, author)
    notes = [note["id"] for note in shop.notes()]
    titles = [author.sentence(4) for _ in range(min(lines // 6, MAX_CHAPTERS))]

    def write(book):
        for number in range(lines):
            title, section = titles[number % len(titles)], author.rng.choice(SECTIONS)
            text = f"{author.sentence(25)} in `{author.rng.choice(author.files)}`."
            book.start(title, f"before changing {title.lower()}")
            book.add(title, section, text, author.rng.sample(notes, 2), "2026-01-01")

    handbook.edit(shop, write)
    shop.dotmem("age")
    shop.dotmem("work", "--checkout", shop.root)
    shop.settle()


def subjects(shop):
    """What the cases ask about, by the names that they have for it."""
    author = Author(seed=1)
    [note, *_] = shop.json("search", scale.TITLE, "--type", "lesson")
    chapter = min(shop.store.glob("handbook/*.md")).name
    return {"note": note["id"], "chapter": chapter, "file": author.files[0], "words": author.sentence(14)}


def hooks(shop, rounds):
    schedule.mark_done(shop.project, "upkeep")
    yield from scale.hooks(shop, 5 * rounds)
    yield "A turn's worker", scale.write_up(shop, Author(seed=None))


def commands(shop, rounds):
    names = subjects(shop)

    def seconds(line):
        arguments = [word.format(**names, new=os.urandom(4).hex()) for word in line.split()]
        return process([*DOTMEM, *arguments], cwd=shop.root, check=line != "doctor")[0]  # It finds no agent.

    for line in READING:
        yield line, against_bare(lambda _, line=line: seconds(line), rounds)
    for line in WRITING:
        yield line, against_bare(lambda _, line=line: seconds(line), 1)
        shop.settle()


def upkeep(shop, _):
    for name in ("age", "fold --yes", "reindex"):
        yield name, against_bare(lambda _, name=name: process([*DOTMEM, *name.split()], cwd=shop.root)[0], 1)


def served(server, request, rounds):
    """The mean CPU time that a server and its children spend on a request, after the first."""

    def used():
        fields = Path(f"/proc/{server.pid}/stat").read_text().rpartition(")")[2].split()
        return sum(map(int, fields[11:15])) / os.sysconf("SC_CLK_TCK")

    def measure(_):
        before = used()
        for _ in range(rounds):
            request()
        return (used() - before) / rounds

    request()
    return against_bare(measure, 1)


def tools(shop, rounds):
    names, pipes = subjects(shop), {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([*DOTMEM, "mcp"], cwd=shop.root, text=True, **pipes) as server:

        def send(message):
            print(json.dumps({"jsonrpc": "2.0", **message}), file=server.stdin, flush=True)
            return json.loads(server.stdout.readline())["result"] if "id" in message else None

        def call(case):
            name, *pairs = case.split()
            given = dict(pair.format(**names, new=os.urandom(4).hex()).split("=") for pair in pairs)
            reply = send({"id": 1, "method": "tools/call", "params": {"name": name, "arguments": given}})
            assert not reply.get("isError"), reply

        for message in scale.mcp_conversation([])[:2]:
            send(message)
        for case in TOOLS:
            yield f"MCP {case}", served(server, lambda case=case: call(case), rounds)


def pages(shop, rounds):
    names, viewer = subjects(shop), Viewer(shop.root)

    def get(page):
        assert viewer.get(page.format(**names).replace(" ", "+")).status == 200, page

    try:
        for page in PAGES:
            yield f"Page /{page}", served(viewer.process, lambda page=page: get(page), rounds)
    finally:
        viewer.stop()


def main():
    parts = {part.__name__: part for part in (hooks, commands, tools, pages, upkeep)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--model", type=os.path.abspath, default="none")
    parser.add_argument("--keep", type=os.path.abspath)
    parser.add_argument("--stores", nargs="+", choices=STORES, default=list(STORES))
    parser.add_argument("--only", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    bench.clock = bench.cpu_time
    rows = {}
    for store in options.stores:
        with scratch(options.model, options.keep and os.path.join(options.keep, store)) as folder:
            if not (folder / "built").exists():
                build(folder / "shop", *STORES[store])
                (folder / "built").touch()
            shop = Shop(folder / "shop")
            for part in options.only:
                for name, result in parts[part](shop, options.rounds):
                    rows.setdefault(name, []).append(scale.cell(result))
                    print(f"{store}: {name}: {scale.cell(result)}", flush=True)
    table(["× is against `python -c pass`", *options.stores], [[name, *cells] for name, cells in rows.items()])


if __name__ == "__main__":
    main()
