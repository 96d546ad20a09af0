import os
import random
import shutil
import subprocess
import sys
from contextlib import closing
from pathlib import Path

import pytest
from whoosh.index import open_dir

from dotmem.cache.index import hook_copy, index, index_writer, model_files, ranking, segment, snapshot, whoosh_index
from dotmem.cache.index.document import IndexDamagedError
from dotmem.cache.index.embedding import Embedder
from dotmem.cache.index.index import Engine
from dotmem.cache.index.whoosh_index import open_commit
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


def segments(folder):
    (home,) = folder.glob("*/")
    with open_dir(home).reader() as reader:
        return [leaf.segment() for leaf, _ in reader.leaf_readers()]


def test_whoosh_can_search_the_index_by_itself(shelf):
    pool, _, login, *_ = shelf.stock()
    shelf.sync()
    del shelf.notes[login]
    shelf.sync()
    with open_dir(next(shelf.folder.glob("*/"))).searcher() as searcher:
        assert list(searcher.document_numbers(text="pool")) == [pool - 1]
        assert list(searcher.document_numbers(text="bcrypt")) == []


@pytest.mark.parametrize("term_limit", [64, 3])
def test_an_index_that_grew_ranks_as_a_fresh_one(shelf, tmp_path, term_limit):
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
        grown, rebuilt = shelf.rank(query, term_limit=term_limit), fresh.rank(query, term_limit=term_limit)
        assert [match.key for match in grown] == [match.key for match in rebuilt]
        for ours, theirs in zip(grown, rebuilt, strict=True):
            assert (ours.score, ours.confidence) == pytest.approx((theirs.score, theirs.confidence), abs=1e-5)


def rank_as_the_hook(shelf, query, term_limit=64):
    home = snapshot.home(shelf.folder, shelf.model)
    embedder = shelf.model and Embedder(shelf.model, home, known_words_only=True)
    with hook_copy.read(home) as copy:
        return ranking.rank(copy, embedder, query, shelf.fetch, limit=50, term_limit=term_limit, other_forms=True)


@pytest.mark.parametrize("term_limit", [64, 3])
def test_the_hooks_copy_ranks_as_whoosh_does_after_every_change(shelf, term_limit):
    chance = random.Random(2)
    for _ in range(15):
        for _ in range(chance.randint(2, 5)):
            shelf.add(sentence(chance), sentence(chance))
        del shelf.notes[chance.choice(sorted(shelf.notes))]
        query = f"{sentence(chance)} {next(iter(shelf.notes.values())).title}"
        searched = shelf.rank(query, term_limit=term_limit)
        assert searched
        assert rank_as_the_hook(shelf, query, term_limit) == searched


def test_a_copy_that_a_killed_writer_left_behind_is_caught_up(shelf, monkeypatch):
    shelf.stock()
    shelf.sync()
    key = shelf.add("Refunds take a week")
    with monkeypatch.context() as patch:
        patch.setattr(hook_copy, "update", lambda *_: None)
        shelf.sync()
    assert rank_as_the_hook(shelf, "refunds") == []
    assert shelf.sync() == []
    assert [match.key for match in rank_as_the_hook(shelf, "refunds")] == [key]


def test_a_damaged_list_of_words_is_reported(hybrid):
    hybrid.stock()
    hybrid.sync()
    next(hybrid.folder.glob("*/words.sqlite")).write_bytes(b"junk" * 100)
    with pytest.raises(IndexDamagedError):
        hybrid.find("pool")


@pytest.mark.parametrize("counts", [[1] * 7, [2] * 7, [1, 3, 2, 2, 1, 1, 5], [4]])
def test_postings_are_read_whole_across_blocks(tmp_path, monkeypatch, counts):
    monkeypatch.setattr(whoosh_index, "BLOCK_SIZE", 2)
    shelf = Shelf(tmp_path / "index", None)
    for count in counts:
        shelf.add("", "violin")
        shelf.add("", "walrus " * count)
    shelf.sync()
    shelf.engine.close()
    with closing(open_commit(next(shelf.folder.glob("*/")))) as commit:
        rows, frequencies = commit.postings("walrus")
    assert (rows.tolist(), frequencies.tolist()) == (list(range(1, 2 * len(counts), 2)), counts)


def test_one_note_costs_bounded_work_and_segments_stay_few(hybrid, monkeypatch):
    monkeypatch.setattr(index_writer, "MERGE_LIMIT", 8)
    for _ in range(32):
        key = hybrid.add("Note")
        assert hybrid.sync() == [key]
    assert hybrid.sync() == []
    assert [stored.doc_count_all() for stored in segments(hybrid.folder)] == [8] * 4
    assert len(list(hybrid.folder.glob("*/*.table"))) == 4


def test_deleted_notes_give_their_space_back(shelf):
    keys = shelf.stock()
    shelf.sync()
    for key in keys[1:]:
        del shelf.notes[key]
    assert shelf.find("pool") == keys[:1]
    assert [stored.doc_count_all() for stored in segments(shelf.folder)] == [1]
    shelf.notes.clear()
    assert shelf.find("pool") == []
    assert not list(shelf.folder.glob("*/*.table"))
    key = shelf.add("Pool")
    assert shelf.find("pool") == [key]


def test_a_program_that_seeds_random_overwrites_no_segment(shelf):
    pool, *_ = shelf.stock()
    for title in ("Invoices are numbered", "Refunds take a week"):
        shelf.add(title)
        random.seed(0)
        fetched = shelf.sync()
    assert len(fetched) == 1
    assert shelf.find("pool") == [pool]
    assert len({stored.segment_id() for stored in segments(shelf.folder)}) == 2


def test_a_common_term_that_was_searched_for_follows_later_changes(shelf):
    keys = [shelf.add("Cache") for _ in range(2 * segment.MIN_CACHED)]
    assert shelf.find("cache", limit=1) == [keys[-1]]
    del shelf.notes[keys.pop()], shelf.notes[keys.pop(0)]
    keys.append(shelf.add("Cache"))
    assert shelf.find("cache", limit=100) == keys[::-1]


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
    monkeypatch.setattr(index_writer, "COMMIT_SIZE", 3)
    keys = hybrid.stock()

    def interrupt(done, total):
        if done == total:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        hybrid.sync(progress=interrupt)
    assert hybrid.sync() == keys[3:]


@pytest.mark.parametrize("pattern", ["*/*.toc", "*/*.table", "*/*.trm", "*/*.pst", "*/postings.sqlite"])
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
    hybrid.engine.sync(set(hybrid.notes), hybrid.fetch)
    index.check(hybrid.folder)
    assert hybrid.find("pool") == [pool]


def test_damage_that_leaves_no_trace_on_the_file_is_reported(hybrid):
    hybrid.stock()
    hybrid.sync()
    hybrid.engine.close()
    (file,) = hybrid.folder.glob("*/*.pst")
    before = file.stat()
    file.write_bytes(bytes(before.st_size))
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    with pytest.raises(IndexDamagedError):
        hybrid.find("pool")
    hybrid.stock()  # enough to merge with the damaged segment
    with pytest.raises(IndexDamagedError):
        hybrid.sync()


@pytest.mark.skipif(sys.platform == "win32", reason="Windows refuses to change a mapped file")
def test_damage_under_an_open_engine_is_reported(hybrid):
    pool, *_ = hybrid.stock()
    hybrid.sync()
    next(hybrid.folder.glob("*/*.table")).write_bytes(b"")
    with pytest.raises(IndexDamagedError):
        hybrid.engine.rank("pool", hybrid.fetch)
    shutil.rmtree(hybrid.folder)
    assert hybrid.find("pool") == [pool]


def test_another_version_or_model_rebuilds(hybrid, tmp_path, monkeypatch):
    keys = hybrid.stock()
    hybrid.sync()
    monkeypatch.setattr(snapshot, "FORMAT", snapshot.FORMAT + 1)
    hybrid.engine = Engine(hybrid.folder, hybrid.model)
    assert hybrid.sync() == keys
    for other in (model_files.prepare(str(build_model(tmp_path / "other", dimensions=64)), download=False), None):
        hybrid.engine = Engine(hybrid.folder, other)
        assert hybrid.sync() == keys
        assert hybrid.find("pool") == keys[:1]
        assert len(list(hybrid.folder.glob("*/"))) == 1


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
    assert len(list(tmp_path.glob("*/*.table"))) == len(segments(tmp_path))
