"""Questions and filters about time, in the user's own days."""

import sys
import time
from datetime import date, datetime, timedelta

import pytest
import time_machine

from dotmem.notes import spans
from dotmem.recall import time_phrases
from support import labelled
from support.world import run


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
    assert days("2026-03-01") == (date(2026, 3, 1),) * 2
    assert spans.read("2026-03-01T10:00:00Z") == ("2026-03-01T10:00:00Z",) * 2


@pytest.mark.parametrize("text", ["banana", "10/11/2026", "a", "42", "march " * 40])
def test_what_is_no_date_is_refused(text):
    with pytest.raises(ValueError, match="YYYY-MM-DD"):
        spans.read(text)


def days_asked_about(query):
    with time_machine.travel(datetime(2025, 6, 18, 12).astimezone().timestamp()):
        phrase = time_phrases.find(query)
    return phrase and spans.describe(phrase.first, phrase.last)


@pytest.mark.parametrize("name", ["times", "not_times"])
def test_labelled_questions(zone, name):
    labelled.check(name, days_asked_about)


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("yesterday", "2025-06-17"),
        ("last week", "2025-06-09 to 2025-06-15"),
        ("in March", "2025-03-01 to 2025-03-31"),
        ("on 3 May", "2025-05-03"),
        ("since Monday", "from 2025-06-16"),
        ("in the last two weeks", "from 2025-06-04"),
        ("between 10 and 13 March", "2025-03-10 to 2025-03-13"),
        ("how does login work today", None),
    ],
)
def test_the_manuals_examples(query, expected):
    assert days_asked_about(query) == expected


def test_the_date_is_taken_out_of_the_question():
    phrase = time_phrases.find("why did the cache bug from last week's release return?")
    assert (phrase.words, phrase.date) == ("from last week's", "last week")
    assert phrase.rest.split() == ["why", "did", "the", "cache", "bug", "release", "return?"]


def test_a_query_with_no_date_does_not_wait_for_dateparser():
    script = "import sys; from dotmem.recall.time_phrases import find; find(sys.argv[1]); print(*sys.modules)"
    loaded = run(sys.executable, "-c", script, "why may the last 3 jobs of a day fail in a second").stdout.split()
    assert "dotmem.notes.spans" in loaded and "dateparser" not in loaded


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
