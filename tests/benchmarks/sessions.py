"""Whether memory answers what a later session asks, on real sessions, beside SQLite FTS5 over their messages.

    python tests/benchmarks/sessions.py DATA_FOLDER --model MODEL_FOLDER [--live] [--projects NAME...]

DATA_FOLDER has `questions.jsonl`, and for each project a folder or a `.tar.xz` of Claude Code's transcripts. A question
has `project`, `question`, `wording` and `keys`. It is answered if one result holds all of its keys, within the first
400 or 1,000 tokens of results. A key that is a list is met by any of its items.

The sessions are imported, or with `--live` replayed through the hook, and then aged. A second table shows how often the
prompt hook speaks.
"""

import argparse
import os
import re
import sqlite3
import statistics
import tarfile
from collections import defaultdict
from pathlib import Path

import dotmem
import replay
from bench import read_rows, scratch, table
from dotmem.agents.claude_code import transcript
from relevance import EVERYDAY, told
from support.world import Shop

BUDGETS = (400, 1000)  # tokens, of four bytes each
CHUNK = 1200  # characters in a row of the baseline's table
BASELINE_STOP_WORDS = frozenset(
    """a an the is are was were do does did how why what which where when who i we our of to in on for and or it be with
    that this should can not here at by as""".split()  # noqa: SIM905
)


def plain(text):
    return re.sub(r"\s+", " ", re.sub(r"\*\*|`", "", text)).lower()


def answers(text, keys):
    alternatives = ([key] if isinstance(key, str) else key for key in keys)
    return all(any(plain(word) in plain(text) for word in words) for words in alternatives)


def answered_within(texts, keys, tokens):
    room = 4 * tokens
    for text in texts:
        read = text.encode(errors="replace")[:room]
        room -= len(read)
        if answers(read.decode(errors="ignore"), keys):
            return True
    return False


class Baseline:
    """FTS5 with Porter's stemmer over the raw messages. Japanese is split into pairs of characters."""

    def __init__(self, sessions):
        messages = [row for rows in sessions.values() for row in rows if not row.get("isCompactSummary")]
        chunks = (chunk for row in messages for chunk in self.chunks(replay.text_of(replay.content_of(row))))
        self.texts = list(dict.fromkeys(chunks))
        self.database = sqlite3.connect(":memory:")
        self.database.execute("CREATE VIRTUAL TABLE t USING fts5(x, tokenize='porter unicode61')")
        self.database.executemany("INSERT INTO t(rowid, x) VALUES (?, ?)", enumerate(map(self.spaced, self.texts)))

    def search(self, question):
        words = [word for word in re.findall(r"\w+", self.spaced(question).lower()) if word not in BASELINE_STOP_WORDS]
        query = " OR ".join(f'"{word}"' for word in words)
        rows = self.database.execute("SELECT rowid FROM t WHERE t MATCH ? ORDER BY rank LIMIT 30", (query,))
        return [self.texts[place] for (place,) in rows]

    @staticmethod
    def chunks(text):
        while text := text.strip():
            end = len(text) if len(text) <= CHUNK else text.rfind("\n", CHUNK // 2, CHUNK) + 1 or CHUNK
            yield text[:end].encode(errors="replace").decode()
            text = text[end:]

    @staticmethod
    def spaced(text):
        def pairs(run):
            return "".join(f" {run[0][start : start + 2]} " for start in range(max(1, len(run[0]) - 1)))

        return re.sub(r"[\u3040-\u30ff\u4e00-\u9fff]+", pairs, text)


class Project:
    def __init__(self, name, data, folder):
        self.name = name
        self.transcripts = data / name
        if not self.transcripts.is_dir():
            with tarfile.open(data / f"{name}.tar.xz") as archive:
                archive.extractall(folder / "data", filter="data")
            self.transcripts = folder / "data" / name
        self.sessions = {path.stem: read_rows(path) for path in sorted(self.transcripts.glob("*.jsonl"))}
        self.shop = None

    def prompts(self):
        steps = (step for rows in self.sessions.values() for step in replay.steps(rows))
        return list(dict.fromkeys(fields["prompt"] for event, fields in steps if event == "UserPromptSubmit"))

    def load(self, folder, live):
        # `import` knows a project's sessions by the name of the folder in which they took place.
        recorded_in = min((replay.folder_of(rows) for rows in self.sessions.values()), key=len)
        self.shop = Shop(folder / self.name / Path(recorded_in).name).init()
        if live:
            home = transcript.home() / transcript.slug(str(self.shop.root))
            for name, rows in sorted(self.sessions.items(), key=lambda session: began(session[1])):
                replay.replay(self.shop, name, rows, home / f"{name}.jsonl")
        else:
            self.shop.dotmem("import", self.transcripts)
        self.shop.dotmem("age")


def began(rows):
    return next(row["timestamp"] for row in rows if row.get("cwd"))


def percent(outcomes):
    return f"{100 * statistics.mean(outcomes):.1f}" if outcomes else "-"


def searching(projects, questions):
    results = defaultdict(list)
    for project in projects:
        baseline = Baseline(project.sessions)
        with dotmem.open(project.shop.root) as memory:
            for question in questions[project.name]:
                ours = [hit.text for hit in memory.search(question["question"], limit=20)]
                found = (ours, baseline.search(question["question"]))
                row = [answered_within(texts, question["keys"], tokens) for texts in found for tokens in BUDGETS]
                for group in ((0, project.name), (1, f"Wording: {question['wording']}"), (2, "All")):
                    results[group].append(row)
    header = [f"{system}, {tokens:,} tokens" for system in ("dotmem", "FTS5") for tokens in BUDGETS]
    table(
        ["Answered, %", "Questions", *header],
        [[name, len(rows), *map(percent, zip(*rows, strict=True))] for (_, name), rows in sorted(results.items())],
    )


def prompting(projects, everyone, questions):
    rows = []
    for project in projects:
        asked = questions[project.name]
        replies = list(told(project.shop, [question["question"] for question in asked]))
        right = [answers(reply, question["keys"]) for reply, question in zip(replies, asked, strict=True) if reply]
        foreign = [prompt for other in everyone if other is not project for prompt in other.prompts()]
        unrelated = [list(map(bool, told(project.shop, prompts))) for prompts in (foreign, EVERYDAY)]
        rows.append([project.name, *map(percent, (list(map(bool, replies)), right, *unrelated))])
    table(
        [
            "At a prompt, %",
            "Speaks on its questions",
            "Then holds the answer",
            "On others' prompts",
            "On everyday",
        ],
        rows,
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=lambda path: Path(path).resolve())
    parser.add_argument("--model", type=os.path.abspath, default=None)
    parser.add_argument("--live", action="store_true")
    parser.add_argument("--projects", nargs="+", metavar="NAME")
    options = parser.parse_args()
    questions = defaultdict(list)
    for question in read_rows(options.data / "questions.jsonl"):
        questions[question["project"]].append(question)
    with scratch(options.model or "none") as folder:
        os.environ["DOTMEM_AUTO_AGE"] = "false"
        everyone = [Project(name, options.data, folder) for name in sorted(questions)]
        chosen = [project for project in everyone if project.name in (options.projects or questions)]
        for project in chosen:
            project.load(folder, options.live)
        searching(chosen, questions)
        print()
        prompting(chosen, everyone, questions)


if __name__ == "__main__":
    main()
