import random
import shutil
import struct
import subprocess
import sys
from itertools import accumulate
from pathlib import Path

import pytest
from whoosh.index import open_dir

from dotmem.cache.index import model, segment, writing
from dotmem.cache.index.document import IndexDamagedError
from dotmem.cache.index.index import Engine
from support.embedding import SYNONYMS, build_model
from support.shelf import Shelf

WORDS = " ".join(SYNONYMS).split()
WRITER = """
import sys
from pathlib import Path
from support.shelf import Shelf
shelf = Shelf(Path(sys.argv[1]), None)
for number in range(int(sys.argv[2])):
    shelf.add(f"Cache note {number}")
    shelf.sync()
    print(flush=True)
"""


def sentence(chance):
    return " ".join(chance.choices(WORDS, k=chance.randint(1, 8)))


def start_writer(folder, notes):
    command = [sys.executable, "-c", WRITER, str(folder), str(notes)]
    return subprocess.Popen(command, cwd=Path(__file__).parents[2], stdout=subprocess.PIPE)


def test_our_reader_agrees_with_whoosh(hybrid):
    chance = random.Random(0)
    for number in range(400):
        hybrid.add(f"common 连接 word{number}", sentence(chance))
    hybrid.sync()
    (entry,) = segment.read_manifest(hybrid.folder)[1]
    ours = segment.Segment(hybrid.folder, entry).postings
    with open_dir(hybrid.folder / entry["name"]).reader() as reader:
        lexicon = list(reader.field_terms("text"))
        assert len(lexicon) > 400
        for term in lexicon:
            gaps, frequencies = ours.read(term)
            found = list(zip(accumulate(gaps), struct.unpack(f"!{len(gaps)}I", frequencies), strict=True))
            assert found == list(reader.postings("text", term).items_as("frequency"))
            assert ours.count(term) == len(found)
    assert ours.read("absent") == ((), b"")


def test_an_index_that_grew_ranks_as_a_fresh_one(shelf, tmp_path):
    chance = random.Random(1)
    for _ in range(25):
        for _ in range(chance.randint(0, 6)):
            shelf.add(sentence(chance), sentence(chance))
        for key in chance.sample(sorted(shelf.notes), min(len(shelf.notes), chance.randint(0, 2))):
            del shelf.notes[key]
        shelf.sync()
    fresh = Shelf(tmp_path / "fresh", shelf.model)
    fresh.notes = shelf.notes
    for query in (sentence(chance) for _ in range(20)):
        grown, rebuilt = shelf.rank(query), fresh.rank(query)
        assert [match.key for match in grown] == [match.key for match in rebuilt]
        assert [match.score for match in grown] == pytest.approx([match.score for match in rebuilt], abs=1e-5)


def test_one_note_costs_bounded_work_and_segments_stay_few(hybrid, monkeypatch):
    monkeypatch.setattr(writing, "MERGE_LIMIT", 8)
    for _ in range(32):
        hybrid.add("Note")
        assert len(hybrid.sync()) <= 8
    assert hybrid.sync() == []
    assert len(list(hybrid.folder.glob("segment-*"))) == 4


def test_a_key_can_leave_and_return(shelf):
    pool, *_ = shelf.stock()
    shelf.sync()
    note = shelf.notes.pop(pool)
    assert shelf.find("pool") == []
    shelf.notes[pool] = note
    assert shelf.find("pool") == [pool]


def test_notes_without_words_and_keys_that_are_gone(shelf):
    shelf.add("", "")
    shelf.engine.sync({1, 99}, shelf.fetch)
    shelf.engine.sync({1, 99}, shelf.fetch)
    assert shelf.find("slow") == []


def test_an_interrupted_build_is_resumed(hybrid, monkeypatch):
    monkeypatch.setattr(writing, "SEGMENT_LIMIT", 3)
    keys = hybrid.stock()

    def interrupt(done, total):
        if done == total:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        hybrid.sync(progress=interrupt)
    assert hybrid.sync() == keys[3:]


@pytest.mark.parametrize("pattern", ["manifest.json", "*/rows", "*/*.seg"])
@pytest.mark.parametrize("harm", ["delete", "empty", "overwrite"])
def test_damage_is_repaired(hybrid, pattern, harm):
    pool, *_ = hybrid.stock()
    hybrid.sync()
    hybrid.engine.close()
    (file,) = hybrid.folder.glob(pattern)
    if harm == "delete":
        file.unlink()
    else:
        file.write_bytes(b"\xff" * file.stat().st_size if harm == "overwrite" else b"")
    assert hybrid.sure("pool connections leak") == []
    assert hybrid.find("pool") == [pool]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows refuses to change a mapped file")
def test_damage_under_an_open_engine_is_reported(hybrid):
    pool, *_ = hybrid.stock()
    hybrid.sync()
    next(hybrid.folder.glob("*/rows")).write_bytes(b"")
    with pytest.raises(IndexDamagedError):
        hybrid.engine.rank("pool", hybrid.fetch)
    shutil.rmtree(hybrid.folder)
    assert hybrid.find("pool") == [pool]


def test_another_version_or_model_rebuilds(hybrid, tmp_path, monkeypatch):
    keys = hybrid.stock()
    hybrid.sync()
    monkeypatch.setattr(segment, "FORMAT", segment.FORMAT + 1)
    assert hybrid.sync() == keys
    for other in (model.prepare(str(build_model(tmp_path / "other", dimensions=64)), download=False), None):
        hybrid.engine = Engine(hybrid.folder, other)
        assert hybrid.sync() == keys
        assert hybrid.find("pool") == keys[:1]


def test_an_engine_uses_what_another_wrote(hybrid):
    hybrid.stock()
    hybrid.sync()
    key = hybrid.add("Invoices are numbered")
    Engine(hybrid.folder, hybrid.model).sync(set(hybrid.notes), hybrid.fetch)
    assert hybrid.sync() == []
    assert hybrid.find("invoices") == [key]


def test_readers_never_fail_or_go_back_while_a_writer_works(tmp_path):
    seen = []
    with start_writer(tmp_path, 40) as writer:
        writer.stdout.readline()
        while writer.poll() is None:
            seen.append(len(Engine(tmp_path, None).rank("cache", lambda keys: [])))
    assert writer.returncode == 0
    assert seen == sorted(seen)
    assert seen[0] > 0


@pytest.mark.parametrize("syncs", [1, 7])
def test_a_killed_writer_loses_nothing(tmp_path, syncs):
    with start_writer(tmp_path, 1000) as writer:
        for _ in range(syncs):
            writer.stdout.readline()
        writer.kill()
    shelf = Shelf(tmp_path, None)
    assert len(shelf.engine.rank("cache", shelf.fetch)) >= syncs
    keys = {shelf.add(f"Cache note {number}") for number in range(45)}
    assert set(shelf.find("cache")) == keys
    assert len(list(tmp_path.glob("segment-*"))) == len(segment.read_manifest(tmp_path)[1])
