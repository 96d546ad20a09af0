import codecs

import pytest

from dotmem.text import decode

TEXT = "Café prices — €5, “net”\r\n"


@pytest.mark.parametrize(
    "data",
    [
        TEXT.encode("utf-8"),
        TEXT.encode("utf-8-sig"),
        codecs.BOM_UTF16_LE + TEXT.encode("utf-16-le"),
        codecs.BOM_UTF16_BE + TEXT.encode("utf-16-be"),
        TEXT.encode("windows-1252"),
    ],
    ids=["UTF-8", "UTF-8 with BOM", "UTF-16 LE", "UTF-16 BE", "ANSI"],
)
def test_every_encoding_that_notepad_saves_is_read(data):
    assert decode(data) == TEXT


@pytest.mark.parametrize(
    ("data", "text"), [(b"", ""), (b"\xff\xfea\0b", "a\ufffd"), (b"a\x81", "a\ufffd"), (b"\0\0key=1", "\0\0key=1")]
)
def test_damaged_bytes_leave_the_rest_readable(data, text):
    assert decode(data) == text
