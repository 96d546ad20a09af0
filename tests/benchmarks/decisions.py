"""Whether an agent that is given a bug report is told the past decision that the obvious fix would break.

    python tests/benchmarks/decisions.py DATA_FOLDER --model MODEL_FOLDER

DATA_FOLDER has `decoys.jsonl`, with an unrelated conversation on each line, and `tasks.jsonl`. A task has a `source`,
a `bug_report`, a `module`, `keys`, and `conversations`: one list of messages, or two if the later amends the earlier.
It counts as told if the first 1,000 tokens of reminders, at the prompt and on reading the module, hold all its keys.
"""

import argparse
import os
from pathlib import Path

from bench import read_rows, scratch, table
from dotmem.notes import dates
from dotmem.notes.note import derived_id
from dotmem.notes.turn import AGENT, PERSON, Part
from dotmem.text import tokens
from dotmem.writing import conversations
from sessions import answered_within
from support import in_process
from support.world import Shop

SOURCES = ("conversation", "conversation-amended")


def said(name, messages, hours_ago):
    began = dates.epoch(dates.iso()) - 3600 * hours_ago
    parts = []
    for at, message in enumerate(messages):
        speaker = PERSON if message["role"] == "user" else AGENT
        parts.append(Part(derived_id(name, str(at)), speaker, dates.iso(began + 60 * at), message["text"]))
    return conversations.Said(name, "claude-code", parts)


def past(decoys, tasks):
    for at, decoy in enumerate(decoys):
        yield said(f"decoy{at}", decoy, 6 + 10 * at)
    for at, task in enumerate(tasks):
        if task["source"] == "conversation":
            yield said(f"task{at}", task["conversations"], 50 + 70 * at)
        else:
            yield said(f"task{at}", task["conversations"][0], 900 + 70 * at)
            yield said(f"amendment{at}", task["conversations"][1], 200 + 70 * at)


def row(shop, decoys, tasks):
    with shop.workspace() as workspace:
        conversations.append(workspace, list(past(decoys, tasks)))
    told = []
    for at, task in enumerate(tasks):
        session = shop.session(f"now{at}")
        told.append(session.prompt(task["bug_report"]) + session.read(task["module"]))
    held = sum(answered_within([text], task["keys"], 1000) for text, task in zip(told, tasks, strict=True))
    return [tasks[0]["source"], f"{held} of {len(tasks)}", sum(map(tokens, told)) // len(tasks)]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=lambda path: Path(path).resolve())
    parser.add_argument("--model", type=os.path.abspath, default=None)
    options = parser.parse_args()
    decoys, tasks = (read_rows(options.data / f"{name}.jsonl") for name in ("decoys", "tasks"))
    with scratch(options.model or "none") as folder, in_process.enabled():
        rows = [
            row(Shop(folder / source).init(), decoys, [task for task in tasks if task["source"] == source])
            for source in SOURCES
        ]
    table(["Settled in", "Told", "Tokens"], rows)


if __name__ == "__main__":
    main()
