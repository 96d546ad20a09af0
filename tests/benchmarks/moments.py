"""Whether a real session is told, unasked, what an earlier one settled.

    python tests/benchmarks/moments.py DATA_FOLDER --model MODEL_FOLDER

DATA_FOLDER is that of `sessions.py`, with `moments.jsonl`. A moment has `project`, `session`, the number of its
`prompt`, and a `kind`. Unless it is of the kind `quiet`, it also has `keys` and the `source` session that settled them.

Each labelled session is replayed, with capture off, against the sessions that had ended before it. A moment counts if
one thing that the session was told by that turn's first edit holds all its keys.
"""

import argparse
import json
import os
import shutil
import uuid
from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import replay
from bench import read_rows, scratch, table
from dotmem.text import tokens
from sessions import Project, answers
from support import in_process
from support.world import Shop

EDITS = ("Edit", "Write", "MultiEdit")


class Told(NamedTuple):
    turn: int  # -1 for the briefing
    event: str
    is_after_edit: bool
    text: str


def moved(shop, rows):
    return json.loads(json.dumps(rows).replace(replay.folder_of(rows), str(shop.root)))


def replayed(shop, rows, last_turn):
    """Yield what the hooks say to a session, up to the end of one of its turns."""
    name = str(uuid.uuid4())
    path = shop.root.parent / f"{name}.jsonl"
    session = shop.session(name, transcript_path=str(path))
    turn, has_edited = -1, False
    with path.open("w") as transcript:
        for event, fields in replay.steps(moved(shop, rows)):
            if event == "row":
                print(json.dumps(fields | {"sessionId": name}), file=transcript, flush=True)
                continue
            if event == "UserPromptSubmit":
                turn, has_edited = turn + 1, False
            if turn > last_turn:
                return
            if text := session.send(event, **fields):
                yield Told(turn, event, has_edited, text)
            has_edited |= event == "PostToolUse" and fields["tool_name"] in EDITS


def time_of_prompt(rows, number):
    prompts = 0
    for event, fields in replay.steps(rows):
        prompts += event == "UserPromptSubmit"
        if prompts > number and event == "row" and "timestamp" in fields:
            return fields["timestamp"]
    raise ValueError(f"The session has no prompt {number}.")


def remember(shop, sessions):
    folder = shop.root.parent / "past"
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    for name, rows in sessions.items():
        (folder / f"{name}.jsonl").write_text("".join(json.dumps(row) + "\n" for row in moved(shop, rows)))
    shop.dotmem("import", folder, env={"DOTMEM_OBSERVER": "rules"})


def outcomes(shop, sessions, moments):
    """Yield each moment, with all that its session was told up to the end of its turn."""
    of_session = defaultdict(list)
    for moment in moments:
        of_session[moment["session"]].append(moment)
    turns = {name: [moment["prompt"] for moment in own] for name, own in of_session.items()}
    began = {name: time_of_prompt(sessions[name], min(turns[name])) for name in of_session}
    ends = {name: max(row.get("timestamp", "") for row in rows) for name, rows in sessions.items()}
    for name in sorted(of_session, key=began.get):
        sources = {moment.get("source") for moment in of_session[name]}
        if ended := [other for other, end in ends.items() if end < began[name] or other in sources]:
            remember(shop, {other: sessions[other] for other in ended})
            ends = {other: end for other, end in ends.items() if other not in ended}
        told = list(replayed(shop, sessions[name], max(turns[name])))
        for moment in of_session[name]:
            yield moment, [each for each in told if each.turn <= moment["prompt"]]


def row(name, results):
    needed, quiet, spent = [], [], 0
    for moment, told in results:
        in_turn = [each for each in told if each.turn == moment["prompt"]]
        spent += sum(tokens(each.text) for each in in_turn)
        if moment["kind"] == "quiet":
            quiet.append(any(each.event == "UserPromptSubmit" for each in in_turn))
        else:
            in_time = [each for each in told if not (each in in_turn and each.is_after_edit)]
            needed.append(any(answers(each.text, moment["keys"]) for each in in_time))
    return [name, f"{sum(needed)} of {len(needed)}", f"{sum(quiet)} of {len(quiet)}", spent // len(results)]


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=lambda path: Path(path).resolve())
    parser.add_argument("--model", type=os.path.abspath, default=None)
    parser.add_argument("--projects", nargs="+", metavar="NAME")
    options = parser.parse_args()
    moments = read_rows(options.data / "moments.jsonl")
    results = {}
    with scratch(options.model or "none") as folder, in_process.enabled():
        os.environ.update(DOTMEM_AUTO_AGE="false", DOTMEM_OBSERVER="off")
        for name in options.projects or sorted({moment["project"] for moment in moments}):
            sessions = Project(name, options.data, folder).sessions
            own = [moment for moment in moments if moment["project"] == name]
            results[name] = list(outcomes(Shop(folder / name / "project").init(), sessions, own))
    results["All"] = [result for own in results.values() for result in own]
    table(["", "Told", "Spoke at a quiet prompt", "Tokens a turn"], [row(*each) for each in results.items()])


if __name__ == "__main__":
    main()
