"""Questions and filters about time, in the user's own days."""

import time
from datetime import date, datetime, timedelta

import pytest

from dotmem.notes import spans
from dotmem.recall import time_phrases


@pytest.fixture(params=["JST-9", "PST8"])
def zone(request):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TZ", request.param)
        time.tzset()
        yield
    time.tzset()


def at(days_ago, hour):
    return (
        datetime.combine(date.today() - timedelta(days_ago), datetime.min.time())
        .replace(hour=hour)
        .astimezone()
        .isoformat()
    )


def titles(shop, *arguments):
    return [hit["title"] for hit in shop.json("search", *arguments)]


def days(text):
    return tuple(date.fromisoformat(spans.day_of(end)) for end in spans.read(text))


def test_spans(zone):
    monday, first = date.today() - timedelta(date.today().weekday()), date.today().replace(day=1)
    assert days("Yesterday") == days("昨日") == days("last night") == (date.today() - timedelta(1),) * 2
    assert days("last week") == (monday - timedelta(7), monday - timedelta(1))
    assert days("last month") == ((first - timedelta(1)).replace(day=1), first - timedelta(1))
    year = date.today().year - (date.today().month < 3)
    assert days("in March") == days("march") == (date(year, 3, 1), date(year, 3, 31))
    assert days("2024-2") == days("February 2024") == (date(2024, 2, 1), date(2024, 2, 29))
    assert days(f"last {first:%B}")[0] == first.replace(year=first.year - 1)
    assert [day.weekday() for day in days("last weekend")] == [5, 6]
    phrase = time_phrases.find("from March 21 to 27")
    assert spans.describe(phrase.first, phrase.last).replace(phrase.first[:4], "") == "-03-21 to -03-27"
    assert days("2026-03-01") == (date(2026, 3, 1),) * 2
    assert spans.read("2026-03-01T10:00:00Z") == ("2026-03-01T10:00:00Z",) * 2


@pytest.mark.parametrize("text", ["banana", "10/11/2026", "a", "42", "march " * 40])
def test_what_is_no_date_is_refused(text):
    with pytest.raises(ValueError, match="YYYY-MM-DD"):
        spans.read(text)


@pytest.mark.parametrize(
    ("query", "words"),
    [
        ("what did we do yesterday?", "yesterday"),
        ("the cache bug from last week", "from last week"),
        ("why did we drop redis in March", "in March"),
        ("what changed on 3 May 2025", "on 3 May 2025"),
        ("deploys since Monday", "since Monday"),
        ("errors in the last 3 days", "in the last 3 days"),
        ("what did I fix today", "today"),
        ("between March and May", "between March and May"),
        ("billing from Dec 21 to 27", "from Dec 21 to 27"),
        ("billing in early March", "in early March"),
        ("what did we do over the weekend", "over the weekend"),
        ("先週の決定は", "先週の"),
        ("what is new this week", "this week"),
        ("what did we do in Mar", "in Mar"),
        *[
            (text, None)
            for text in (
                "-march=native wheels",
                "this may fail in may_retry",
                "metrics on 2024",
                "git log --since yesterday",
                "error: token expired 3 days ago",
                "gcc -O2 -march native",
                "the bug in march.py",
                "step 3 may fail",
                "ask April about port 2025",
                "port 2025 is taken",
                "2026-03-02 10:00:01 ERROR no route",
                "failed on 2026-03-02 10:00:01 with a timeout",
                'the job skips "yesterday"',
                "date.today() is wrong",
                "how does login work today",
                "how does the new login work today",
                "print the id in dec",
                "file modes in oct",
                "the last week of the month is dropped",
                "the last two days of a month are dropped",
                "Traceback\nfrom yesterday import x",
            )
        ],
    ],
)
def test_only_words_that_ask_about_a_time_are_a_date(query, words):
    phrase = time_phrases.find(query)
    assert (phrase and phrase.words) == words


@pytest.mark.parametrize(
    ("query", "days"),
    [
        ("what did we do from December 20 2024 until December 25 2024", "2024-12-20 to 2024-12-25"),
        ("what changed between 10 and 13 March 2024", "2024-03-10 to 2024-03-13"),
        ("deploys 10-13 March 2024", "2024-03-10 to 2024-03-13"),
        ("work after March 20 2024 and before March 25 2024", "2024-03-21 to 2024-03-24"),
        ("2024年6月以降の変更", "from 2024-06-01"),
        ("2024年6月までの変更", "up to 2024-06-30"),
    ],
)
def test_a_range_has_both_its_ends(zone, query, days):
    phrase = time_phrases.find(query)
    assert spans.describe(phrase.first, phrase.last) == days


@pytest.mark.parametrize(
    ("query", "days_ago"),
    [
        ("summarize the last week", 7),
        ("in the past two weeks", 14),
        ("in the last few days", 5),
        ("3日前に何をした", 3),
    ],
)
def test_how_far_back_a_question_reaches(query, days_ago):
    assert spans.day_of(time_phrases.find(query).first) == str(date.today() - timedelta(days_ago))


def test_personal_notes_are_not_what_happened_in_a_project(shop):
    shop.dotmem("remember", "--personal", "LESSON: restart the VPN")
    shop.dotmem("remember", "Coupons are live")
    assert titles(shop, "what did we do today") == ["Coupons are live"]
    assert "restart the VPN" in titles(shop, "what did I learn today")


def test_a_question_about_a_time_is_answered_from_that_time(shop, zone):
    shop.add(
        {"title": "Added gift wrap to the checkout", "created": at(1, 23)},
        {"title": "Chose Stripe for the checkout", "created": at(1, 1), "type": "decision"},
        {"title": "Checkout takes coupons", "created": at(2, 23)},
        {"title": "The report job skips yesterday when it runs early", "created": at(300, 12)},
        {"title": "An old session, resumed", "type": "session", "created": at(9, 12), "updated": at(1, 12)},
    )
    of_yesterday = ["Added gift wrap to the checkout", "Chose Stripe for the checkout", "An old session, resumed"]
    for question in ("what did we do yesterday", "What did I ship yesterday?", "catch me up on yesterday"):
        assert titles(shop, question) == of_yesterday
    assert titles(shop, "--since", "yesterday", "--until", "yesterday") == of_yesterday
    assert titles(shop, "what did we resume yesterday") == [of_yesterday[2], *of_yesterday[:2]]
    assert titles(shop, "what did we decide yesterday")[0] == "Chose Stripe for the checkout"
    assert sorted(titles(shop, "checkout work from yesterday")) == of_yesterday[:2]
    assert titles(shop, "which report skipped yesterday") == ["The report job skips yesterday when it runs early"]
    assert titles(shop, "what did we do today") == []
    assert shop.json("timeline", "last", "week") == shop.json("timeline", "last week")
    done = shop.dotmem("search", "gift wrap yesterday")
    assert (
        str(date.today() - timedelta(1)) in done.stdout
        and f"read as a date: {date.today() - timedelta(1)}" in done.stderr
    )


def test_a_month_with_no_year_is_the_latest_one_that_memory_has(shop):
    year = date.today().year
    dates = (f"{year - 2}-03-09", f"{year - 3}-03-09", f"{year - 2}-06-09")
    shop.add(*({"title": f"Outage number {number}", "created": day} for number, day in enumerate(dates)))
    assert titles(shop, "the outage in March") == ["Outage number 0"]


def test_what_is_stored_and_shared_stays_in_utc_and_a_bare_date_is_that_day_everywhere(shop, zone):
    shop.add(
        {"title": "Late", "type": "decision", "created": "2026-03-10T23:30:00Z"},
        {"title": "Bare", "created": "2026-03-20"},
    )
    local_day = datetime.fromisoformat("2026-03-10T23:30:00Z").astimezone().date().isoformat()
    assert local_day in shop.dotmem("search", "Late").stdout
    assert "2026-03-10" in (shop.store / "MEMORY.md").read_text()
    assert titles(shop, "--since", "2026-03-20", "--until", "2026-03-20") == ["Bare"]
