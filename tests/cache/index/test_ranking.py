import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st

from dotmem.cache.index import model_files
from support.embedding import build_model
from support.shelf import DAY, Shelf

TRACE = """Traceback (most recent call last):
  File "/srv/app/manage.py", line 22, in <module>
    execute_from_command_line(sys.argv)
  File "/srv/app/shop/cart.py", line 81, in apply_discount
    return total * rates["coupon_rate"]
KeyError: 'coupon_rate'"""


def test_finds_the_note_and_no_other(shelf):
    pool, *_ = shelf.stock()
    assert shelf.find("why were the connections leaking?") == shelf.find("POOL") == shelf.find("db.py") == [pool]


def test_the_end_of_a_long_note_is_found(shelf):
    key = shelf.add("Runbook", "Check the dashboards. " * 10_000 + "The okapi failover needs the blue switch.")
    assert shelf.find("okapi failover") == shelf.find('"blue switch"') == [key]


def test_a_store_of_one_note(shelf):
    key = shelf.add("Cache entries expire after an hour")
    assert shelf.find("what did we decide about the cache?") == [key]
    assert shelf.find("banana") == []


def test_an_empty_store(shelf):
    assert shelf.find("anything") == []


@pytest.mark.parametrize("query", ["", "violin glacier", "day trip: walrus, tulip, harbor, meadow, comet"])
def test_nothing_for_what_the_store_does_not_hold(shelf, query):
    shelf.stock()
    assert shelf.find(query) == []


def test_a_paraphrase_needs_the_model(shelf):
    login = shelf.stock()[2]
    assert shelf.find("sluggish authentication") == ([login] if shelf.model else [])


def test_every_note_with_the_keyword_is_listed(shelf):
    keys = {
        shelf.add("Supabase"),
        shelf.add("Long", "word " * 2000 + "supabase"),
        shelf.add("Tagged", labels="supabase"),
    }
    shelf.stock()
    assert set(shelf.find("supabase")) == keys


@pytest.mark.parametrize(
    ("title", "query"),
    [
        ("getUserById returns null", "get_user_by_id"),
        ("shop.cart.apply_discount rounds down", "discount"),
        ("Le résumé est tronqué", "resume tronque"),
        ("Naive parser", "naïve"),
        ("数据库连接池泄漏的原因", "连接池为什么会泄漏"),
        ("キャッシュの有効期限を変更した", "有効期限はいつですか"),
        ("데이터베이스 연결이 끊어집니다", "연결"),
        ("Утечка памяти", "УТЕЧКА"),
        ("KeyError coupon_rate in apply_discount", TRACE),
    ],
)
def test_kinds_of_text(shelf, title, query):
    key = shelf.add(title)
    shelf.stock()
    assert shelf.find(query)[0] == key


def test_quotes_bind_when_they_are_the_query(shelf):
    ordered = shelf.add("Sizing", "The Connection-Pool is too small, to be or not to be.")
    shelf.add("Pool connection", "The pool has one connection. A disconnection pool is something else.")
    for query in ['"connection pool"', "“connection pool” small", '"to be or not to be"']:
        assert shelf.find(query) == [ordered]
    assert shelf.find('"small pool"') == []


@pytest.mark.parametrize("query", ['why does "pool leak" happen under load', '{"pool": "leak dry"}', '"pool leak'])
def test_quotes_that_came_with_the_text_exclude_nothing(shelf, query):
    pool, *_ = shelf.stock()
    assert shelf.find(query) == [pool]


def test_a_quote_in_a_sentence_favours_the_note_that_has_it(shelf):
    quoted, other = shelf.add("git fetch hangs"), shelf.add("fetch git hangs")
    assert shelf.find('why is it that "git fetch" hangs') == [quoted, other]


def test_filters_apply_before_the_limit(shelf):
    for _ in range(150):
        shelf.add("Cache")
    weak = shelf.add("Other things", "The cache is mentioned in passing.")
    assert shelf.find("cache", allowed={weak}, limit=1) == [weak]
    assert shelf.find("cache", allowed=[]) == []
    assert len(shelf.find("cache", limit=140)) == 140


def test_recent_notes_win_ties(shelf):
    keys = [shelf.add("Database is slow", created=(500 - age) * DAY) for age in range(200)]
    assert shelf.find("slow database", limit=3) == keys[:3]


def test_a_note_gains_from_a_better_one_written_minutes_from_it(shelf):
    best = shelf.add("Retry queue backoff", created=0)
    sibling, stranger = shelf.add("Retry queue", created=60), shelf.add("Retry queue", created=DAY)
    shelf.add("Unrelated", created=30)
    assert shelf.find("retry queue backoff") == [best, sibling, stranger]


def test_any_text_is_a_query_and_signals_add_up(shelf):
    shelf.stock()

    @settings(suppress_health_check=[HealthCheck.too_slow])
    @given(st.lists(st.text() | st.sampled_from(['"', "pool", "AND", "*", "(", "\ud800", "\0", "ͅ"])).map(" ".join))
    @example("pool " * 1_000_000)
    @example('"' * 5_000)
    @example("leak AND")
    def check(query):
        matches = shelf.rank(query)
        for match in matches:
            assert match.score > 0
            assert match.score == pytest.approx(sum(match.signals.values()))

    check()
    assert shelf.find("foo() *") == []


def test_words_side_by_side_beat_the_same_words_apart(shelf):
    together = shelf.add("Workers", "violin queue group glacier")
    apart = shelf.add("Workers", "queue violin glacier group")  # newer, so it would win a tie
    assert shelf.find("queue group") == [together, apart]


def test_japanese_grammar_in_a_question_matches_nothing(shelf):
    pool = shelf.add("接続プールの漏れ")
    shelf.add("なぜならそれはそうなのですから")
    assert shelf.find("なぜ接続プールが漏れるのですか") == [pool]
    sushi = shelf.add("すし")
    assert shelf.find("すし") == [sushi]


def test_leniency_moves_the_bar_for_a_match_by_meaning(hybrid):
    login = hybrid.stock()[2]
    assert hybrid.find("sluggish authentication", leniency=0.1) == [login]
    assert hybrid.find("sluggish authentication", leniency=-5) == []


def crowd(shelf):
    for number in range(200):
        shelf.add(f"Report {number} is cached for {number} hours")


@pytest.mark.parametrize("extra", ["weird", "violin", "hours", "天気"])
def test_one_more_word_does_not_empty_a_search(shelf, extra):
    crowd(shelf)
    keys = {shelf.add(f"Screen {number}", "The logout button clears the cookie of its page.") for number in range(20)}
    assert keys <= set(shelf.find(f"logout {extra}", limit=300))


def test_two_unknown_words_are_forgiven_only_beside_a_subject(shelf):
    crowd(shelf)
    keys = {shelf.add(f"The logout button of screen {number}", "It clears its cookie.") for number in range(20)}
    assert set(shelf.find("logout randomly odd")) == keys
    assert shelf.find("oatmeal cookie recipe") == []


def test_asking_for_a_few_documents_never_adds_one(shelf):
    keys = [*shelf.stock(), shelf.add("Orders are numbered per tenant", "Closed ones keep their number.")]
    for query in ["why do pool connections leak unless they are closed", "slow login in Australia", "raw body"]:
        found = shelf.find(query)
        assert found
        for key in keys:
            assert shelf.find(query, wanted={key}) == ([key] if key in found else [])


def test_a_wanted_document_is_found_behind_many_better_ones(shelf):
    for _ in range(150):
        shelf.add("Cache")
    weak = shelf.add("Other things", "The cache is mentioned in passing.")
    assert shelf.find("cache", wanted={weak}, limit=1) == [weak]


def test_a_model_with_little_noise_does_not_answer_every_question(tmp_path):
    model = model_files.prepare(str(build_model(tmp_path / "source", dimensions=2048)), download=False)
    shelf = Shelf(tmp_path / "index", model)
    crowd(shelf)
    shelf.add("Lunch", "We had a banana, a pepper, a tulip, a candle and a saddle in the meadow.")
    assert shelf.find("walrus violin banana trumpet") == []
