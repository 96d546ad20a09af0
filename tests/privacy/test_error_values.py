"""The values in an error stay out of shared notes, and the error is still recognised."""

import pytest

from dotmem.notes import failures
from dotmem.notes.error_values import masked
from support.world import everything_under

VALUES = [
    ("ValueError: duplicate customer § <§>", "Marguerite Oyelaran", "m.oyelaran@mailbox.example"),
    ("ValueError: cannot parse the address '§' of user §", "12 Elm Street, Leeds", "Okonkwo"),
    ("IntegrityError: Key (login)=(§) already exists in order §", "moyelaran", "8841207"),
    ('Error: no such customer: "§" in tenant §', "o'neill", "3f2b8c1e-7a4d-4e9b-b6c1-0d5e8f7a2b39"),
    ("SmsError: could not deliver to § from §", "+44 7700 900123", "10.4.2.17"),
    ("Error: the charge for § was refused for username=§", "cus_9XkQ2m", "jroe"),
]


@pytest.mark.parametrize("case", VALUES, ids=range(len(VALUES)))
def test_values_are_masked_and_the_error_is_known_again(case):
    form, *values = case
    error = form.replace("§", "{}").format(*values)
    assert masked(error) == masked(masked(error)) == form.replace("§", "…")
    remembered = failures.remembered(f"- `make` failed: `{masked(error)}`")
    assert any(signature in text for signature in failures.signatures(error) for text in remembered)


@pytest.mark.parametrize(
    "error",
    [
        "ModuleNotFoundError: No module named 'yaml'",
        "KeyError: 'discount'",
        "AttributeError: 'Cart' object has no attribute 'total'",
        "NameError: name 'total' is not defined",
        "TypeError: unsupported operand type(s) for +: 'int' and 'str'",
        "error TS2345: Argument of type 'Price' is not assignable",
        "Error: connect ECONNREFUSED 127.0.0.1:54321",
        "HTTPError: 500 Internal Server Error",
        "fatal: git@github.com: Permission denied",
        "AssertionError: assert 1050 == 945",
    ],
)
def test_what_names_a_part_of_the_program_stays(error):
    assert masked(error) == error


def test_a_customer_stays_out_of_the_notes_and_the_next_one_brings_the_fix_back(shop):
    error = "ValueError: the ledger has a duplicate customer {} <{}@mailbox.example>"
    session = shop.session("first")
    session.prompt("Fix the import")
    session.fail("python load.py", error.format("Marguerite Oyelaran", "m.oyelaran"))
    session.edit("shop/cart.py", "a", "b")
    session.run("python load.py", "")
    session.stop("The import failed because Marguerite Oyelaran was in the file twice.")
    session.end()
    assert "duplicate customer" in everything_under(shop.store)
    assert "oyelaran" not in everything_under(shop.store).lower()
    told = shop.session("second").fail("python load.py", error.format("Tobias Vandermeer", "tv"))
    assert "This error has been seen before" in str(told)
