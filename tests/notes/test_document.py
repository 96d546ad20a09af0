import pytest

from dotmem.notes import document

BODY = "Prices are whole cents."
FORMS = {
    "adr-tools": f"# Use cents\n\nDate: 2021-03-04\n\n## Status\n\nAccepted\n\n## Decision\n\n{BODY}\n",
    "MADR 2": f"# Use cents\n\n* Status: Accepted\n* Date: 2021-03-04 <!-- optional -->\n\n## Decision\n\n{BODY}\n",
    "MADR 4": f'---\nstatus: "Accepted"\ndate: 2021-03-04\n---\n# Use cents\n\n## Decision\n\n{BODY}\n',
    "bold": f"# Use cents\n**Status:** Accepted\n**Date**: 4 March 2021\n## Decision\n{BODY}\n",
    "table": f"# Use cents\n\n| Status | Accepted |\n|---|---|\n| Date | 2021-03-04 |\n\n## Decision\n{BODY}\n",
    "rst": f"=========\nUse cents\n=========\n\n:Status: Accepted\n:Date: 2021-03-04\n\nDecision\n--------\n\n{BODY}\n",
    "AsciiDoc": f"= Use cents\n:date: 2021-03-04\n\n== Status\n\nAccepted\n\n== Decision\n\n{BODY}\n",
}


@pytest.mark.parametrize("form", FORMS)
def test_each_form_of_adr_reads_the_same(form):
    read = document.parse(FORMS[form], is_record=True)
    assert read == ("Use cents", "Accepted", "2021-03-04T00:00:00Z", [("Decision", BODY)])


@pytest.mark.parametrize(
    ("status", "is_outdated"),
    [
        ("Superseded by [7. Use decimals](0007-decimals.md)", True),
        ("Accepted\n\nSuperceded by [7](0007.md)", True),
        ("~~Accepted~~ **Deprecated**", True),
        ("Accepted\n\nSupersedes [2. Use floats](0002-floats.md)", False),
        ("Accepted, and partly superseded by 7", False),
        ("Rejected", False),
    ],
)
def test_the_status_says_whether_a_decision_still_holds(status, is_outdated):
    read = document.parse(f"# Use cents\n## Status\n{status}\n## Decision\n{BODY}", is_record=True)
    assert document.is_outdated(read.status) == is_outdated


def test_a_comment_in_code_is_no_heading():
    text = "Run this:\n\n```sh\n# the quick ones\nmake test\n```"
    assert document.parse(f"# Tests\n{text}\n<!-- # Old -->", is_record=False).sections == [("Tests", text)]


def test_an_import_is_an_at_sign_outside_code():
    text = "See @docs/style.md. Ask ann@shop.example.\n@../My\\ notes.md `@no.md`\n```\n@nor.md\n```\n<!-- @x.md -->"
    assert document.imports(text) == ["docs/style.md", "../My notes.md"]
