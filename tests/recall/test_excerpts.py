"""An excerpt is whole sentences, in their order, with a mark wherever some are left out."""

from hypothesis import given
from hypothesis import strategies as st

from dotmem.recall.excerpts import GAP, excerpt, sentences

TEXT = "Apples are red. The walrus is late. It overslept. Pears are green. Plums are blue."


def cut(text, size, **query):
    return excerpt(sentences(text), query, size, ())


def test_the_matching_sentence_comes_first_and_then_its_neighbours():
    assert cut(TEXT, 20, walrus=1) == "… The walrus is late. …"
    assert cut(TEXT, 52, walrus=1) == "Apples are red. The walrus is late. It overslept. …"
    assert cut(TEXT, 1000, walrus=1) == TEXT


def test_a_rarer_term_wins_and_distant_matches_are_both_kept():
    assert cut(TEXT, 20, walrus=1, plum=3) == "… Plums are blue."
    assert cut(TEXT, 36, walrus=1, plum=1) == "… The walrus is late. … Plums are blue."


def test_with_no_match_it_is_the_start_and_it_is_never_empty():
    assert cut(TEXT, 1, otter=1) == "Apples are red. …"


def test_code_and_list_numbers_are_kept_and_layout_is_not():
    text = "1. Match `**/*.py`\n\n---\n```sh\n  ls  src/*\n```\n| a | b |\n|---|---|"
    assert cut(text, 1000) == "1. Match `**/*.py` ls src/* | a | b |"
    assert cut("1. Feed the otter\n2. Feed the walrus", 20, walrus=1) == "… 2. Feed the walrus"


def test_size_is_in_bytes_in_any_script():
    assert cut("今日は晴れです。接続が漏れます。明日は雨です。", 30, 接続=1) == "… 接続が漏れます。 …"


@given(st.text("ab .\n?。#1", max_size=300), st.integers(1, 100))
def test_it_is_one_line_of_the_texts_own_words(text, size):
    found = cut(text, size, ab=1)
    assert "\n" not in found
    assert all("".join(word.split()) in "".join(text.split()) for word in found.replace(GAP, " ").split())
