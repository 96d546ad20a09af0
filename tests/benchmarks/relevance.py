"""Search quality, the prompt hook's judgement, aging's losses, and speed against stock Whoosh, on public data sets.

    python tests/benchmarks/relevance.py DATA_FOLDER --model MODEL_FOLDER [--only recall reminders aging speed]

DATA_FOLDER has a folder a set, with `notes.jsonl` and `queries.jsonl` in it or in its subfolders. Notes go in through
`dotmem import`, and queries through the same functions as `dotmem search` and the prompt hook.
"""

import argparse
import os
import re
import statistics
from pathlib import Path

from bench import read_rows, scratch, table, timed
from dotmem.events.event import PROMPT, Event
from dotmem.hook.occasions import remind
from dotmem.recall.search import search
from dotmem.recall.workspace import open_workspace
from support.world import Shop

SETS = ("locomo", "git-fixes", "bug-dups")
EVERYDAY = Path(__file__).with_name("everyday-prompts.txt").read_text().splitlines()


class Corpus:
    def __init__(self, source, folder):
        self.shop = Shop(folder / f"{source.parent.name}-{source.name}").init()
        self.shop.dotmem("import", source / "notes.jsonl")
        self.queries = read_rows(source / "queries.jsonl")


def names(entry):
    return {entry.id, *entry.aliases}


def scores(shop, queries):
    """Yield Recall@5 and the reciprocal rank for each query."""
    with open_workspace(shop.project) as workspace:
        for query in queries:
            hits = search(workspace, query["query"], limit=100)
            ranks = [rank for rank, hit in enumerate(hits, 1) if names(hit.note).intersection(query["relevant"])]
            yield sum(rank <= 5 for rank in ranks) / len(set(query["relevant"])), 1 / ranks[0] if ranks else 0


def means(rows):
    return [100 * statistics.mean(column) for column in zip(*rows, strict=True)]


def recall(sets, **_):
    results = {
        name: means([row for part in parts for row in scores(part.shop, part.queries)]) for name, parts in sets.items()
    }
    results["Mean"] = [statistics.mean(column) for column in zip(*results.values(), strict=True)]
    table(
        ["Set", "Recall@5", "MRR"], [[name, *(f"{value:.1f}" for value in values)] for name, values in results.items()]
    )


def told(shop, prompts):
    """Yield what the hook would say at each prompt, in a session of its own."""
    project = shop.project
    with open_workspace(project) as workspace:
        for prompt in prompts:
            event = Event(PROMPT, text=prompt, session=os.urandom(8).hex())
            reminder = remind(project, workspace.settings, event, is_heard=True)
            yield reminder.text if reminder else ""


def reminded(shop, prompts):
    """Yield the names of the notes that the hook would show at each prompt."""
    with open_workspace(shop.project) as workspace:
        for text in told(shop, prompts):
            ids = re.findall(r"(?m)^- (\S+) ", text)
            yield {name for note_id in ids for name in names(workspace.catalog.get(note_id))}


def reminders(sets, **_):
    rows = []
    for name, parts in sets.items():
        foreign = [query["query"] for other in sets if other != name for part in sets[other] for query in part.queries]
        own, unrelated, everyday = [], [], []
        for place, part in enumerate(parts):
            shown_notes = reminded(part.shop, [query["query"] for query in part.queries])
            own += [
                (bool(shown), bool(shown.intersection(query["relevant"])))
                for shown, query in zip(shown_notes, part.queries, strict=True)
            ]
            unrelated += map(bool, reminded(part.shop, foreign[place :: len(parts)]))
            everyday += map(bool, reminded(part.shop, EVERYDAY))
        shares = ([spoke for spoke, _ in own], [right for spoke, right in own if spoke], unrelated, everyday)
        rows.append([name, *(f"{100 * statistics.mean(share):.1f}%" for share in shares)])
    table(
        ["Store", "Speaks", "Is right when it does", "Speaks on other sets' queries", "Speaks on everyday prompts"],
        rows,
    )


def aging(sets, folder, **_):
    [corpus] = sets["git-fixes"]

    def row(name, shop):
        return [name, len(shop.store_git("ls-files").splitlines()), f"{means(scores(shop, corpus.queries))[0]:.1f}"]

    before = row("Before aging", corpus.shop)
    corpus.shop.dotmem("age")
    table(
        ["git-fixes", "Files", "Recall@5"],
        [before, row("Aged, on a fresh clone", Shop(folder / "clone").init(corpus.shop.store))],
    )


def speed(data, folder, **_):
    from whoosh import analysis, fields, index, qparser

    everything = [row for path in sorted(data.rglob("notes.jsonl")) for row in read_rows(path)]
    everything.sort(key=lambda row: len(row["body"]) > 2000)
    notes = [{**everything[at % len(everything)], "id": f"n{at}"} for at in range(10_000)]
    queries = [row["query"] for row in read_rows(data / "git-fixes/queries.jsonl")[:200]]
    shop = Shop(folder / "large").init()
    shop.add(*notes)
    text = fields.TEXT(analysis.StemmingAnalyzer())
    (folder / "whoosh").mkdir()
    stock = index.create_in(folder / "whoosh", fields.Schema(id=fields.STORED, title=text, body=text))
    with stock.writer() as writer:
        for note in notes:
            writer.add_document(id=note["id"], title=note["title"], body=note["body"])
    parser = qparser.MultifieldParser(["title", "body"], stock.schema, group=qparser.OrGroup)
    with stock.searcher() as searcher, open_workspace(shop.project) as workspace:
        search(workspace, "warm up")

        def ask_stock(query):
            return [hit["id"] for hit in searcher.search(parser.parse(re.sub(r"\W", " ", query.lower())), limit=10)]

        pairs = [(timed(ask_stock, query), timed(search, workspace, query)) for query in queries]
    theirs, ours = (statistics.median(column) for column in zip(*pairs, strict=True))
    table(
        ["10,000 notes, p50", "Stock Whoosh", "dotmem", "Faster by"],
        [["Warm search", f"{theirs * 1000:.0f} ms", f"{ours * 1000:.1f} ms", f"{theirs / ours:.1f}×"]],
    )


def main():
    parts = {part.__name__: part for part in (recall, reminders, aging, speed)}
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("data", type=lambda path: Path(path).resolve())
    parser.add_argument("--model", type=os.path.abspath, default=None)
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    options = parser.parse_args()
    with scratch(options.model or "none") as folder:
        sources = {
            name: sorted((options.data / name).rglob("notes.jsonl")) for name in SETS if options.only != ["speed"]
        }
        sets = {name: [Corpus(path.parent, folder) for path in paths] for name, paths in sources.items()}
        for name, part in parts.items():
            if name in options.only:
                part(sets=sets, folder=folder, data=options.data)
                print()


if __name__ == "__main__":
    main()
