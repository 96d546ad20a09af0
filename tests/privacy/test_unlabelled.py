"""Likely passwords in prompts and answers, which have no label or are plain words."""

import pytest

from dotmem.capture.redaction import redact_events
from dotmem.events.event import ANSWER, PROMPT, Event
from dotmem.privacy.redactor import Redactor, fingerprint


def kept(*texts, allowed=()):
    events = [Event(PROMPT, text=texts[0]), *(Event(ANSWER, text=text) for text in texts[1:])]
    return [event.text for event in redact_events(events, Redactor(allowed=allowed))]


@pytest.mark.parametrize(
    ("place", "secret"),
    [
        ("try § on the second box", "Heron2211!x"),
        ("that failed. Try `§`.", "W@lnutGr0ve"),
        ("bob / §", "Badger@2024"),
        ("ssh db\n§\nthat is the root password", "Heron2211-Oak"),
        ("export MAILER=§", "key-7qx2mn4kd8" + "1vz5rt3hs9wb6c"),
        ("my password is §", "swordfish"),
        ("user: bob\npass: §", "marmalade"),
        ("Login: bob@example.com, Pass: §", "Marmalade"),
        ("The password for the staging box is §, go and look", "marmalade"),
    ],
)
def test_a_likely_password_goes_from_a_session_and_so_does_its_repeat(place, secret):
    text = place.replace("§", secret)
    assert kept(text, f"I used {secret} there") == [place.replace("§", "[redacted]"), "I used [redacted] there"]
    assert kept(text, allowed=[fingerprint(secret)]) == [text]
    assert Redactor().find(text) == []  # A guess holds no note back.


@pytest.mark.parametrize(
    "text",
    [
        "The password is wrong.",
        "The admin password is expired, and the new password is mandatory",
        "The password is case-sensitive",
        "The default password is blank",
        "Show a hint if the password is guessy",
        "It works on Windows11!",
        "fail: refunds\npass: checkout",
        "See Issue#123, Cart2#total and PublishTask@2",
        "It printed Object@1b6d3586 for Bob42@laptop",
        "The penalty is issueCount^1.81, or (N+1)*binSize",
        "Set the password, then:\nCERT_PATH=$RUNNER_TEMP/build.p12",
        "The best model was\nResNet152-Wide\nby far",
    ],
)
def test_talk_and_notation_stay(text):
    assert kept(text) == [text]


def test_a_private_spans_names_go_later_and_its_ordinary_words_stay():
    span = "<private>Marguerite Oyelaran runs the Invoice Service and the March Payments for Project Bluebird</private>"
    later = ["The Invoice job in March", "Ask Oyelaran about Bluebird", "Restart the Invoice Service"]
    assert kept(span, *later)[1:] == [later[0], "Ask [redacted] about [redacted]", "Restart the [redacted]"]
