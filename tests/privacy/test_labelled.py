"""Scores the redactor on the labelled sets. Run this file with Python to see the rates, and with `-v` each mistake."""

import re
import sys
from pathlib import Path

import pytest

from dotmem.capture.redaction import redact_events
from dotmem.events.event import ANSWER, PROMPT, RUN, TOOL, Event
from dotmem.privacy.redactor import Redactor

LABELLED = Path(__file__).parents[1] / "labelled"
# The share of texts with a secret that may leak, and the share of harmless texts that may be changed.
CEILINGS = {"secrets.txt": (0.03, 0.03), "secrets-held-out.txt": (0.06, 0.08)}


def kept(place, text):
    if place == "error":
        event = Event(TOOL, action=RUN, text="make", output=text, failed=True)
        return redact_events([event], Redactor())[0].output
    if place == "command":
        event = Event(TOOL, action=RUN, text=text)
    else:
        event = Event({"prompt": PROMPT, "answer": ANSWER}[place], text=text)
    return redact_events([event], Redactor())[0].text


def leaks(secret, text):
    """Return whether any word of the secret is left."""
    return any(word in text for word in re.findall(r"\w{4,}", secret) or [secret])


def score(name):
    """Return whether each text with a secret leaked, and whether each harmless one was changed, by what was kept."""
    leaked, changed = [], []
    for line in (LABELLED / name).read_text(encoding="utf-8").splitlines():
        if line.startswith("#"):
            continue
        place, _, marked = line.replace("¦", "").replace("⏎", "\n").partition(" ")
        text = re.sub("[⟦⟧]", "", marked)
        result = kept(place, text)
        if secrets := re.findall("⟦(.*?)⟧", marked):
            leaked.append((any(leaks(secret, result) for secret in secrets), result))
        else:
            changed.append((result != text, result))
    return leaked, changed


def mistakes(results):
    return [text for is_wrong, text in results if is_wrong]


@pytest.mark.parametrize("name", CEILINGS)
def test_few_secrets_leak_and_few_harmless_texts_change(name):
    for results, ceiling in zip(score(name), CEILINGS[name], strict=True):
        assert len(mistakes(results)) <= ceiling * len(results), mistakes(results)


if __name__ == "__main__":
    for name in CEILINGS:
        for what, results in zip(("leaked", "changed"), score(name), strict=True):
            print(f"{name}: {len(mistakes(results))} of {len(results)} {what}")
            if "-v" in sys.argv:
                print(*map(repr, mistakes(results)), sep="\n")
