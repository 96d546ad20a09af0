import pytest
import yaml
from hypothesis import given
from hypothesis import strategies as st

from dotmem.errors import InputError
from dotmem.notes import format
from dotmem.notes.compose import compose
from dotmem.privacy.redactor import Redactor

CLEAN = """---
id: m7k2qx9fa
type: bugfix
title: Café pools leak
created: 2026-12-30T00:00:00Z
concepts: [database, pooling]
files: [shop/db.py]
---
- Close them.
"""


def read(text, path="observations/note.md"):
    return format.read(text if isinstance(text, bytes) else text.encode(), path)


@pytest.mark.parametrize(
    "saved",
    [
        *(CLEAN.replace("\n", "\r\n").encode(encoding) for encoding in ("utf-8", "utf-8-sig", "utf-16")),
        b"\xfe\xff" + CLEAN.encode("utf-16-be"),
        *(
            CLEAN.replace(old, new)
            for old, new in [
                ("\n", "\r"),
                ("\n", "  \n"),
                ("---\nid", "\n\n---\nid"),
                ("é", "e\u0301"),
                ("concepts:", "tags:"),
                ("concepts:", "Tags :"),
                ("[database, pooling]", "database, pooling"),
                ("[database, pooling]", "#Database #pooling"),
                ("[database, pooling]", "[\"database\", 'pooling',]"),
                ("[database, pooling]", "\n  - database\n  - pooling"),
                ("[database, pooling]", "\n- database\n- pooling"),
                ("[database, pooling]", "[\n  database,\n  pooling\n]"),
                ("[shop/db.py]", ".\\shop\\db.py"),
                ("type: bugfix", "Type: BugFix  # was a feature"),
                ("type: bugfix", "type: Ｂugfix."),
                ("\ntype:", "  # do not change\ntype:"),
                ("type: bugfix", "type:bugfix\n# a comment\n"),
                ("Café pools leak", '"Café pools leak"'),
                ("Café pools leak", "Café pools\n  leak"),
                ("Café pools leak", ">\n  Café pools\n  leak"),
                ("created:", "date:"),
                *(
                    ("2026-12-30T00:00:00Z", date)
                    for date in (
                        "2026-12-30",
                        "30 Dec 2026",
                        "December 30, 2026",
                        "2026/12/30",
                        "30.12.2026",
                        "12/30/2026",
                        "30/12/2026",
                        "2026-12-30 01:00+01:00",
                        "2026年12月30日",
                        "1798588800",
                    )
                ),
            ]
        ),
    ],
)
def test_a_file_as_people_save_it_reads_like_a_clean_one(saved):
    assert read(saved) == read(CLEAN)
    assert read(CLEAN).concepts == ("database", "pooling") and read(CLEAN).title == "Café pools leak"


@pytest.mark.parametrize(
    "title", ["Fix: foo", "fix #42", "no", "0123456", "12:30", "*.py", "[draft] x", '"a" and "b"', "it's", "{x}"]
)
def test_a_title_is_text_as_typed(title):
    assert read(f"---\ntitle: {title}\ncontent: x\nhandler: y\nfiles: [*.py]\n---\n").title == title


def test_a_file_without_frontmatter_is_a_note():
    note = read("# Close the pool\n\nAlways.\n", "lessons/pool café.md")
    assert (note.type, note.title, note.body, note.by_person) == ("lesson", "Close the pool", "Always.", True)
    assert note.id == read("Other words", "lessons/pool cafe\u0301.md").id


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("---\ntitle: marmot\nwalrus", "line 1: the frontmatter that opens here has no closing"),
        ("---\ntitle: marmot\nwalrus\n---\n", "line 3: expected `key: value`"),
        ("---\ntitle: marmot walrus\ncreated: 01/02/2026\n---\n", "line 3: `01/02/2026` could be day first"),
        ("---\ntitle: marmot\ncreated: walrus\n---\n", "line 3: `walrus` is not a date"),
        ("---\ntitle: marmot\nx:\n  a: &a [walrus]\n  b: [*a, *a]\n---\n", "line 3: `x` uses a YAML alias"),
        ("---\ntitle: marmot walrus\nx:\n  " + "[" * 50_000 + "\n---\n", "line 3: `x` is nested more than"),
    ],
    ids=range(6),
)
def test_what_cannot_be_understood_is_named_and_kept_as_text(text, problem):
    note = read(text)
    assert note.problem.startswith(problem)
    assert "marmot" in note.title and "walrus" in note.body


def test_conflict_markers_never_reach_a_note():
    assert read("<<<<<<< HEAD\nours\n=======\ntheirs\n>>>>>>> abc\n").body == "ours\ntheirs"


def test_only_a_change_of_content_makes_a_note_a_persons():
    text = format.render(compose(Redactor(), type="bugfix", title="Café: 1", body="- One\n\nTwo", concepts=["a"]))
    for harmless in (
        text.replace("\n", "\r\n").encode("utf-16"),
        format.set_field(text.encode(), "pinned", True),
        text + "\n\n",
    ):
        assert not read(harmless).by_person
    for old, new in (("One", "Uno"), ("[a]", "[b]"), ("bugfix", "lesson"), ("digest", "was")):
        assert read(text.replace(old, new)).by_person


def test_setting_a_field_keeps_every_other_line():
    original = b"---\r\n# mine\r\nTitle:   x\r\nPinned: no\r\n---\r\nbody  \r\n"
    assert format.set_field(original, "pinned", True) == original.replace(b"Pinned: no", b"pinned: true")
    assert read(format.set_field(b"Just text", "pinned", True)).pinned


words = st.text(st.characters() | st.sampled_from(list("-:#[]{},\"'`\\\n *&!|>%@")), max_size=30)


@given(
    title=words,
    body=words,
    concepts=st.lists(words, max_size=3),
    files=st.lists(words, max_size=3),
    other=words | st.integers() | st.lists(words, max_size=2),
)
def test_any_note_reads_back_as_itself_here_and_in_strict_yaml(title, body, concepts, files, other):
    note = compose(
        Redactor(), type="lesson", title=title, body=body, concepts=concepts, files=files, extra={"content": other}
    )
    text = format.render(note)
    assert read(text, note.path) == note and not note.problem and not note.by_person
    strict = yaml.safe_load(text.split("\n---\n")[0].removeprefix("---\n"))
    assert (strict["title"], strict.get("files", [])) == (note.title, list(note.files))


@given(st.binary(max_size=60) | words.map(lambda text: f"---\n{text}\ncreated: {text}\n---".encode(errors="replace")))
def test_any_bytes_read_as_a_note(data):
    note = read(data)
    assert note.id and note.title and not note._replace(digest="").is_signed()


def test_a_note_past_the_limit_is_refused():
    with pytest.raises(InputError, match="1,000,000 bytes"):
        compose(Redactor(), type="lesson", title="x", body="é" * 600_000)
