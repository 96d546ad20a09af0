"""Shows that redaction is linear: ten times the input should take about ten times as long.

Run with `python tests/benchmarks/redaction.py`.
"""

import time

from dotmem.capture.redaction import redact_events
from dotmem.events.event import PROMPT, RUN, TOOL, Event
from dotmem.privacy.redactor import Redactor

SMALL, LARGE = 100_000, 1_000_000
# Each is repeated to fill the input, and starts a match that never ends well.
UNITS = [
    "An ordinary line of a note.\n",
    "a",
    " ",
    "token=",
    'password="',
    "password is ",
    "PASSWORD=a1b2 ",
    "<private ",
    "<private>",
    "sk-",
    "-eyJ",
    "://a:@",
    "://a:b@ x://a:bbbb",
    "mysql curl ",
    "cookie: a=",
    "--token ",
    "-----BEGIN PRIVATE" + " KEY-----",
    "AAAA\n" * 200 + "-----END\n",
    "cat .env;",
    "a:b-1-\n",
    "aB1" * 43 + " ",
    "sqlcmd ldapadd secret set ",
    "密码",
    "key token pass ",
    "a|",
    "1 passed ",
    "$(",
    "aB1!",
    "| password |\n|---|\n",
    "Heron2211-Oak\n",
    "<private>a Bcde fG1hij</private> Bcde ",
]


def seconds(work, text):
    start = time.process_time()
    work(text)
    return time.process_time() - start


def main():
    redactor = Redactor()

    def redact_turn(text):
        command = Event(TOOL, action=RUN, text=f"make {text}", output=text, failed=True)
        redact_events([Event(PROMPT, text=text), command], redactor)

    print(f"{'input':26}{'redact 1 MB':>12}{'ratio':>7}{'turn of 3 MB':>14}{'ratio':>7}")
    for unit in UNITS:
        row = f"{unit[:20]!r:26}"
        for work in (redactor.redact, redact_turn):
            work(unit * 3)  # compiles the patterns
            small, large = (seconds(work, unit * (size // len(unit))) for size in (SMALL, LARGE))
            row += f"{large:10.2f} s{large / max(small, 1e-6):7.1f}  "
        print(row, flush=True)


if __name__ == "__main__":
    main()
