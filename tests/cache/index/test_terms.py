import pytest

from dotmem.cache.index.terms import QUERY_LIMIT, shorten, terms


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Why were the connections leaking?", ["connect", "leak"]),
        ("getUser", ["get", "user", "getus"]),
        ("get_user", ["get", "user", "getus"]),
        ("--get-user", ["get", "user", "getus"]),
        ("HTTPServer URLs", ["http", "server", "httpserver", "url"]),
        ("shop/db.py", ["shop", "db", "py", "db.pi"]),
        ("Café CAFE\u0301 ｃａｆｅ", ["cafe"] * 3),
        ("连接池", ["连", "连接", "接", "接池", "池"]),
        ("हिन्दी", ["हिन्दी"]),
        ("*** ___ \ud800", []),
    ],
)
def test_terms(text, expected):
    assert terms(text) == expected


def test_a_long_query_keeps_its_start_and_end():
    short = shorten("first " + "filler " * 100_000 + "last")
    assert len(short) <= QUERY_LIMIT + 1
    assert (short.split()[0], short.split()[-1]) == ("first", "last")
