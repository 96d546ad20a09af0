"""Search as a whole, scored on a labelled set. `tests/benchmarks/relevance.py` does that on large public ones."""

from dotmem.recall.search import search
from support import labelled


def reciprocal_rank(found, expected):
    if expected is None:
        return float(not found)
    return 1 / (found.index(expected) + 1) if expected in found else 0


def test_labelled_queries(shop):
    shop.add(*labelled.load("ranking")["notes"])
    with shop.workspace() as workspace:
        labelled.check("ranking", lambda query: [hit.id for hit in search(workspace, query)], reciprocal_rank)


def test_a_narrow_filter_brings_no_unrelated_note(shop):
    shop.add(
        {"type": "decision", "title": "Invoices are numbered per tenant", "body": "Numbering must never fail."},
        {"type": "lesson", "title": "The kubernetes ingress needs a restart after certificate renewal"},
    )
    query = "why does the kubernetes ingress fail after the renewal"
    assert shop.json("search", query, "--type", "decision") == []
    assert len(shop.json("search", query, "--type", "lesson")) == 1
