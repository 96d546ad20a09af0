"""Queries that look like something else, and errors that are not damage."""

import sqlite3
from pathlib import Path

import pytest

from dotmem.cache.filters import Filters
from dotmem.errors import InputError
from dotmem.notes import spans
from dotmem.recall.search import search


def ids(workspace, query="", **filters):
    return [hit.note.id for hit in search(workspace, query, Filters(**filters))]


def test_a_first_word_is_a_type_or_text(shop):
    shop.add(
        {"id": "lost", "type": "bugfix", "title": "SESSION cookie is lost after a redirect"},
        {"id": "late", "type": "bugfix", "title": "Login fails", "body": "It logs `session: token expired`."},
        {"id": "work", "type": "session", "title": "Looked into an expired token"},
    )
    with shop.workspace() as workspace:
        assert ids(workspace, "SESSION cookie")[0] == "lost"
        assert ids(workspace, "session: token expired") == ["late", "work"]
        assert ids(workspace, "SESSION expired") == ["work", "late", "lost"]


@pytest.mark.parametrize(
    ("text", "last"),
    [
        ("2026-11", "2026-11-30"),
        ("2024-2", "2024-02-29"),
        ("March 2026", "2026-03-31"),
        ("2026", "2026-12-31"),
        ("5 March 2026", "2026-03-05"),
    ],
)
def test_a_range_ends_on_the_last_day_named(text, last):
    assert spans.read(text).last == f"{last}T23:59:59Z"


def test_a_filter_takes_thousands_of_values_and_refuses_more(shop):
    shop.add({"id": "one", "type": "bugfix", "title": "Cents", "concepts": ["money"], "files": ["shop/cart.py"]})
    many = tuple(f"v{number}" for number in range(4999))
    with shop.workspace() as workspace:
        assert ids(workspace, types=(*many, "BUGFIX"), concepts=(*many, "money"), files=(*many, "cart.py")) == ["one"]
        with pytest.raises(InputError, match="5,000 values"):
            ids(workspace, types=many * 2)


def test_a_faulty_query_is_a_bug_and_keeps_the_cache(shop):
    with shop.workspace() as workspace:
        epoch = workspace.catalog.epoch()
        with pytest.raises(sqlite3.OperationalError, match="no such column"):
            workspace.catalog._select("n.typo")
        assert workspace.catalog.epoch() == epoch


@pytest.mark.parametrize(
    "statement",
    ["DROP TABLE bodies", "DROP TABLE meta", "UPDATE notes SET record = CAST(x'ff' AS TEXT)", "truncate"],
)
def test_damage_still_repairs_itself(shop, statement):
    shop.add({"id": "one", "title": "Prices are in cents"})
    path = Path(shop.project.state.cache, "index/catalog.db")
    if statement == "truncate":
        path.write_bytes(path.read_bytes()[:9000])
    else:
        database = sqlite3.connect(path, isolation_level=None)
        database.execute(statement)
        database.close()
    with shop.workspace() as workspace:
        assert ids(workspace, "cents") == ["one"]
