import shutil
from pathlib import Path

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from dotmem.cache.filters import Filters
from dotmem.recall.search import search
from dotmem.recall.timeline import timeline
from dotmem.recall.workspace import open_workspace
from support.embedding import build_model
from support.world import Shop

NOTES = [
    {
        "id": "pool",
        "type": "bugfix",
        "title": "Pool connections leak unless closed",
        "body": "`get_conn()` raised TimeoutError.",
        "concepts": ["database"],
        "files": ["shop/db.py"],
        "created": "2026-03-01",
        "session": "one",
        "branch": "main",
    },
    {
        "id": "rls",
        "type": "lesson",
        "title": "Turn on row security in Supabase",
        "created": "2026-04-01",
        "session": "two",
    },
    {
        "id": "auth",
        "type": "decision",
        "title": "Supabase handles sign-in",
        "concepts": ["auth"],
        "created": "2026-05-01",
        "branch": "login",
    },
    {
        "id": "cjk",
        "type": "discovery",
        "title": "数据库连接池泄漏",
        "body": "Le café est fermé",
        "created": "2026-06-01",
    },
]


@pytest.fixture
def workspace(shop):
    shop.add(*NOTES)
    with open_workspace(shop.project) as workspace:
        yield workspace


def found(workspace, query="", **filters):
    return [hit.note.id for hit in search(workspace, query, Filters(**filters))]


def test_queries_of_every_kind(workspace):
    for query in (
        "did we already fix the leaking connections?",
        "get_conn",
        "shop/db.py",
        'File "shop/db.py", line 3, in get_conn\nTimeoutError',
        "pool",
    ):
        assert found(workspace, query)[0] == "pool"
    assert found(workspace, "连接池") == found(workspace, "cafe ferme") == ["cjk"]
    assert found(workspace, "LESSON supabase") == found(workspace, "lessons: supabase") == ["rls", "auth"]
    assert found(workspace, "how do I bake sourdough bread") == []


def test_filters_alone_list_notes_and_apply_before_the_limit(workspace):
    assert found(workspace) == ["cjk", "auth", "rls", "pool"]
    assert found(workspace, since="2026-04-01", until="1 May 2026") == ["auth", "rls"]
    for filters in (
        {"types": ("BugFix",)},
        {"concepts": ("Database",)},
        {"files": ("db.py",)},
        {"files": ("./shop/",)},
        {"session": "one"},
        {"branch": "main"},
    ):
        assert found(workspace, **filters) == ["pool"]
    for kind, wanted in (("lesson", "rls"), ("decision", "auth")):
        assert [hit.note.id for hit in search(workspace, "supabase", Filters(types=(kind,)), limit=1)] == [wanted]


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.text(st.characters() | st.sampled_from(list("\"'*()%_:; "))))
def test_no_text_raises_or_acts_as_syntax(workspace, text):
    assert "pool" in found(workspace, f"{text.replace(chr(34), '')[:3]} pool connections leak")
    # No note has such a value, so any result would mean that the text had acted as a wildcard or as SQL.
    for filters in ({"files": (f"shop/d%{text}",)}, {"branch": f"m%{text}"}, {"concepts": (f"data%{text}",)}):
        assert found(workspace, "pool", **filters) == []
    assert found(workspace, text, branch="main") in ([], ["pool"])


def test_search_reflects_the_files_as_they_are_now(shop, workspace):
    def settled(query):
        workspace.catalog.refresh()
        return found(workspace, query)

    path = next(shop.store.glob("observations/*/*-pool.md"))
    assert settled("marmot") == []
    with path.open("r+") as file:  # in place, and of the same size
        file.write(path.read_text().replace("closed", "marmot"))
    assert settled("marmot") == ["pool"]
    (shop.store / "new/deeper").mkdir(parents=True)
    path = path.rename(shop.store / "new/deeper/moved.md")
    assert settled("marmot") == ["pool"] and search(workspace, "marmot")[0].note.path == "new/deeper/moved.md"
    path.write_text(path.read_text().replace("marmot", "walrus"))
    assert settled("walrus") == ["pool"]
    path.unlink()
    assert settled("walrus") == []
    shop.store_git("checkout", ".")
    assert settled("closed") == ["pool"]


@pytest.mark.parametrize("damage", [b"", b"garbage" * 1000, None], ids=["emptied", "overwritten", "deleted"])
def test_a_damaged_cache_changes_no_answer(shop, damage):
    shop.add(*NOTES)
    before = shop.json("search", "supabase"), shop.dotmem("context").stdout.strip()
    cached = sorted(path for path in Path(shop.project.state.cache).rglob("*") if path.is_file())
    assert len(cached) > 1
    for number in range(len(cached)):
        # A repair may give the files new names, so they are listed again.
        present = sorted(path for path in Path(shop.project.state.cache).rglob("*") if path.is_file())
        path = present[number % len(present)]
        if damage is None:
            path.unlink()
        else:
            path.write_bytes(damage)
        with shop.workspace() as workspace:
            assert found(workspace, "supabase") == [hit["id"] for hit in before[0]], path
    Path(shop.project.state.cache, "index/catalog.db").write_bytes(damage or b"x")
    assert shop.session().start() == before[1]


def test_an_open_memory_survives_the_cache_being_deleted(shop, workspace):
    assert found(workspace, "leak") == ["pool"]
    shutil.rmtree(shop.project.state.cache)
    assert found(workspace, "leak") == ["pool"]


def test_a_model_adds_meaning_and_status_says_when_there_is_none(shop, tmp_path):
    shop.add(*NOTES, {"id": "slow", "title": "Sluggish datastore"})
    with_model = {"DOTMEM_EMBEDDING_MODEL": str(build_model(tmp_path / "model"))}
    assert shop.json("search", "laggy postgres") == []
    assert shop.json("search", "laggy postgres", "--explain", env=with_model)[0]["id"] == "slow"
    assert "hybrid" in shop.dotmem("status", env=with_model).stdout
    assert (
        "keywords (The embedding model's folder"
        in shop.dotmem("status", env={"DOTMEM_EMBEDDING_MODEL": "/missing"}).stdout
    )
    assert "score" in shop.dotmem("search", "leak", "--explain").stdout


def test_a_superseded_note_shows_only_below_its_replacement(shop, workspace):
    new = shop.json("remember", "DECISION: Clerk does it now", "--supersedes", "auth")["id"]
    assert found(workspace, "sign-in") == [new, "auth"]
    assert f"[superseded by {new}]" in shop.dotmem("search", "sign-in").stdout
    assert "Supabase handles" not in shop.dotmem("context").stdout + (shop.store / "MEMORY.md").read_text()


def test_timeline_around_an_id_several_a_date_or_a_query(workspace):
    def around(*anchors, query=""):
        return [entry.id for entry in timeline(workspace, list(anchors), query, 1, 1)[0]]

    assert around("rls") == around(query="row security") == ["pool", "rls", "auth"]
    assert around("po", "cjk") == ["pool", "rls", "auth", "cjk"]
    assert around("2026-04-15") == ["rls", "auth"]


def test_all_projects(shop, workspace, tmp_path):
    other = Shop(tmp_path / "elsewhere/shop").init()
    assert other.json("search", "leak") == []
    assert [(hit["id"], hit["project"]) for hit in other.json("search", "leak", "--all-projects")] == [
        ("pool", str(shop.root))
    ]


def test_as_of_answers_from_memory_as_it_was(shop, workspace):
    then = shop.store_git("rev-parse", "HEAD")
    path = next(shop.store.glob("observations/*/*-pool.md"))
    path.write_text(path.read_text().replace("closed", "pinged"))
    shop.dotmem("forget", "rls")
    assert shop.json("search", "leak", "--as-of", then)[0]["title"].endswith("closed")
    assert shop.json("search", "leak", "--as-of", "today")[0]["title"].endswith("pinged")
    assert (
        shop.json("search", "leak", "--as-of", "2001-01-01")
        == shop.json("search", "row security", "--as-of", then)
        == []
    )
    assert "not a date" in shop.dotmem("search", "x", "--as-of", "walrus", code=2).stderr
