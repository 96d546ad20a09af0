"""What the `api` observer sends to a scripted model, through the real hooks.

    python tests/benchmarks/traffic.py [TRANSCRIPTS_FOLDER DAY]

With no arguments it sends one turn of 50 tool calls of 2 kB. Otherwise it replays what happened on one day, such as
2026-02-18, in a folder of Claude Code's transcripts. A token is four bytes of a request.
"""

import argparse
import os
from pathlib import Path

import replay
from bench import Author, read_rows, scratch, table
from support.mock_model import MockModel
from support.world import Shop, worker_processes

ACCOUNT = {"request": ["Audit"], "investigated": [], "learned": [], "completed": ["Audited"], "next_steps": []}


def script(model, number):
    """Give each session two notes and a line of a usual length, so that later requests carry them as real ones do."""
    author = Author()
    subjects = ("remediation page", "evaluation prompt", "API route", "test suite", "file list")
    subject = subjects[number % len(subjects)]
    words = f"In step {number} the {subject} shows each remediation and evaluation of a file. {author.sentence(22)}."
    line = {"chapter": subject.capitalize(), "section": "decisions", "text": words}
    chapters = [{"title": subject.capitalize(), "read_when": f"before changing the {subject}, or when it fails"}]
    observations = [
        {
            "type": kind,
            "title": f"The {subject} needs {kind} {number}",
            "facts": [author.sentence(12) for _ in range(3)],
            "narrative": author.sentence(30),
            "concepts": [],
            "files": [],
            "lines": [line] if kind == "decision" else [],
        }
        for kind in ("feature", "decision")
    ]
    model.answer("", {"observations": observations, "chapters": chapters, "session": ACCOUNT})
    model.answer('[{"group": 0', {"verdicts": [{"group": group, "kind": "none"} for group in range(20)]})  # on habits


def long_turn(shop, model):
    script(model, 0)
    author, session = Author(), shop.session()
    session.start()
    session.prompt("Audit every module")
    for number in range(50):
        session.run(f"make audit MODULE={number}", author.sentence(500)[:2000])
    session.stop("Audited all fifty modules.")
    session.end()
    return 1


def one_day(shop, model, transcripts, day):
    sessions = {}
    for path in transcripts.glob("*.jsonl"):
        if rows := [row for row in read_rows(path) if row.get("timestamp", "").startswith(day)]:
            sessions[path.stem] = rows
    for number, name in enumerate(sorted(sessions, key=lambda name: sessions[name][0]["timestamp"])):
        script(model, number)
        replay.replay(shop, name, sessions[name], Path.home() / f".claude/projects/shop/{name}.jsonl")
    return len(sessions)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("transcripts", nargs="?", type=lambda path: Path(path).resolve())
    parser.add_argument("day", nargs="?", default="")
    options = parser.parse_args()
    with scratch() as folder, MockModel() as model:
        os.environ.update(DOTMEM_OBSERVER="api", DOTMEM_BASE_URL=model.url, ANTHROPIC_API_KEY="dummy")
        os.environ["DOTMEM_AUTO_AGE"] = "false"  # The day is long past, so its notes would be summarised at once.
        shop = Shop(folder / "shop").init()
        if options.transcripts:
            sessions = one_day(shop, model, options.transcripts, options.day)
        else:
            sessions = long_turn(shop, model)
        failure = shop.json("status")["last_failure"]
        assert shop.notes("feature") and not failure, failure
        sent = sum(request["bytes"] for request in model.requests)
        row = [sessions, len(model.requests), f"{sent / 1000:.0f} kB", f"{sent // 4:,}"]
        table(
            ["Sessions", "Calls", "Sent", "Tokens", "Processes left"],
            [[*row, len(worker_processes(shop.root))]],
        )


if __name__ == "__main__":
    main()
