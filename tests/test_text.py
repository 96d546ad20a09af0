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
    ],
    ids=["UTF-8", "UTF-8 with BOM", "UTF-16 LE", "UTF-16 BE"],
)
def test_unicode_is_read_however_it_is_saved(data):
    assert decode(data, "strict") == TEXT


@pytest.mark.parametrize(
    ("data", "text"), [(b"", ""), (b"\xff\xfea\0b", "a\ufffd"), (b"a\x81", "a\ufffd"), (b"\0\0key=1", "\0\0key=1")]
)
def test_damaged_bytes_leave_the_rest_readable(data, text):
    assert decode(data) == text
