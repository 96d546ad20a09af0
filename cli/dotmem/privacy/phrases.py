"""Secrets that the words around them give away: keys, URLs, headers and options.

Time stays linear because each pattern either bounds what it scans before it can fail, or cannot start again inside it.
"""

import re
from collections.abc import Callable, Iterator

from dotmem.privacy.values import Span, holds, is_identifier, is_placeholder, is_random, is_term, is_word

_ARGUMENT = r"""(?:"(?P<double>[^"\n]{1,500}+)"|'(?P<single>[^'\n]{1,500}+)'|(?P<bare>[^\s"'`-][^\s"'`]*+))"""
_SAME_COMMAND = r"\b(?:[^\n|;&]|(?<=\\)\n){0,300}?\s"
_PORTS = r"\d+:\d+"  # as in `docker run --name mongo -p 27017:27017`
_ALONE = r"(?<![\w/.+\\%#@$-])[A-Za-z0-9]{16,128}+(?![\w/+=(-]|\.\w)"  # no part of a path, an address or encoded data
_BREAK = r"(?:\s|\\+[nrt]|[\"'`,+>#-](?!---))"  # between a key's lines, however they are quoted


def _is_given(value: str) -> bool:
    return not is_placeholder(value)


def _is_no_word(value: str) -> bool:
    value = value[:200].strip("*_()")
    is_code = re.match(
        r"[A-Za-z_][\w.]*[(\[]|[A-Za-z_]+(?:\.[A-Za-z_]+\d?)+$|[~.]?/|\w+://|[\d.,-]{1,5}$",
        value,
    )
    return len(value) > 3 and not (is_placeholder(value) or is_word(value) or is_term(value) or is_code)


def _is_argument(value: str) -> bool:
    """Help texts and prose name a flag too: `--password PASSWORD`, "the --token flag"."""
    follows = (
        r"[A-Z_]+[\],.]*|(?:flags?|options?|arg\w*|param\w*|switch|and|or|is|was|to|in|on|for|with|if|requires)\W?"
    )
    return len(value) > 2 and not is_placeholder(value.rstrip("],.)")) and not re.fullmatch(follows, value)


def _is_cookie(value: str) -> bool:
    """Whether a cookie has a value, and not only attributes such as `SameSite=Lax`."""
    for pair in value.split(";"):
        name, _, content = pair.strip().partition("=")
        if name.lower() not in ("samesite", "path", "domain", "max-age", "expires") and _is_given(content):
            return True
    return False


def _anything(value: str) -> bool:
    return True


# The kind; what the lower-case text must hold for the pattern to be tried; the pattern; a test of its last group.
_PHRASES: tuple[tuple[str, str, str, Callable[[str], bool]], ...] = (
    (  # -----BEGIN PRIVATE KEY-----, to its last line or as far as it goes
        "private key",
        "private",
        r"(-----? ?BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)? ?-----?"
        r"(?:(?:(?!----? ?BEGIN)[\s\S]){0,16000}?----? ?END [A-Z0-9 ]{0,40}-----?"
        rf"|(?:{_BREAK}{{0,80}}+(?:\d{{1,6}}[\t→:] ?)?(?:[\w+/=]{{16,}}+|(?:Proc-Type|DEK-Info|Version):[^\n\\]*+))++"
        r"(?:(?:\n|\\n)[\w+/=]++(?! ))?))",
        lambda value: re.search(r"[A-Za-z0-9+/]{12}", value) is not None,
    ),
    (  # what `tail` shows of one
        "private key",
        "-----end",
        r"(?m)^((?:[A-Za-z0-9+/=]{1,76}+\r?\n){1,100}+-----END [A-Z0-9 ]{0,30}PRIVATE KEY-----)",
        _anything,
    ),
    # PuTTY's Private-Lines: 14
    ("private key", "private-lines:", r"Private-Lines: \d+\s+((?:[A-Za-z0-9+/=]++\s++)++)", _anything),
    (  # postgres://app:VALUE@db
        "password in a URL",
        "@",
        r"""://[^\s:/"'<>\[]{0,200}+:(?!\d{1,5}[/?])"""
        r"""([^\s"<>`]{1,300}?)@(?![^\s"'@:,?]{0,99}@)""",
        _is_given,
    ),
    # https://VALUE@example.com
    ("token in a URL", "@", r"://([\w-]{20,300}+)@", is_random),
    # app:VALUE@tcp(db)/shop
    ("password in a URL", "@tcp(", r"\w:([^\s:]{1,200})@tcp\(", _is_given),
    (  # sqlplus scott/VALUE@orcl, jdbc:oracle:thin:scott/VALUE@db
        "password in a URL",
        "sqlplus oracle: expdp impdp rman",
        r"""(?:\b(?:sqlplus|expdp|impdp|rman target) (?:-\w+ )?|oracle:\w{1,9}:)["']?\w{1,60}/([^\s@'"]{1,200})""",
        _is_given,
    ),
    (  # https://hooks.slack.com/services/VALUE
        "webhook",
        "hooks.slack.com /api/webhooks/",
        r"(?:hooks\.slack\.com/(?:services|workflows|triggers)|discord(?:app)?\.com/api/webhooks)/([\w/-]{20,})",
        _anything,
    ),
    # ?sig=VALUE
    ("signature in a URL", "sig= signature=", r"(?i)[?&;](?:sig|(?:x-\w{3,4}-)?signature)=([\w%+/=-]{16,})", _anything),
    (  # Authorization: Basic VALUE
        "authorization header",
        "authorization",
        r"""(?i)authorization\\?["']?\]?[ \t]{0,8}[:=,][ \t]{0,8}\\?["'`]?"""
        r"""(?:bearer|basic|token|bot|api-?key|negotiate)[ \t]{1,8}([\w+/=.~:|%!@#*-]*[\w+/=*])""",
        lambda value: _is_given(value) and not re.fullmatch(r"[a-z]{1,14}|[A-Z_]+|[a-z]+[_-][a-z]+", value),
    ),
    # Bearer VALUE
    ("bearer token", "bearer", r"(?i)\bbearer[ \t]{1,8}([\w+/=.~|-]{11,}[\w=])", _is_no_word),
    (  # Cookie: theme=dark; session=VALUE
        "cookie",
        "cookie",
        r"""(?i)(?:\bcookie\\?["']?:[ \t]{0,8}\\?["']?|--cookie[ =]["']?)"""
        r"""([\w.%-]{1,80}+=[^\s;"'`\\]*+(?:; ?[\w.%-]{1,80}+=[^\s;"'`\\]*+)*+)""",
        _is_cookie,
    ),
    (  # --password VALUE
        "flag",
        "--",
        r"--(?:[a-z]{1,20}-){0,3}(?<!no-)(?<!ask-)(?:pass(?:word|wd|phrase)?|secret|token|(?:api|access|secret)-?key)"
        rf"(?:=| {{1,2}}){_ARGUMENT}",
        _is_argument,
    ),
    # openssl -passin pass:VALUE
    ("flag", "pass:", r"""-pass(?:in|out)? ["']?pass:([^\s"']++)""", _is_given),
    (  # curl -u admin:VALUE
        "flag",
        "curl",
        rf"""\bcurl{_SAME_COMMAND}(?:-[a-zA-Z]{{0,4}}u ?|--(?:proxy-)?user[ =])["']?[^\s:"']{{0,100}}:([^\s"'`]++)""",
        _is_given,
    ),
    (  # IDENTIFIED BY 'VALUE'
        "password",
        "identified password",
        r"(?i)\b(?:identified (?:with \w{1,40} )?by|(?:with|encrypted|login) password) '([^'\n]{1,200}+)'",
        _is_given,
    ),
    # machine example.com login me password VALUE
    ("password", "machine", r"\bmachine \S{1,200}+\s{1,9}login \S{1,200}+\s{1,9}password (\S++)", _is_given),
    # ENV DB_PASSWORD VALUE
    ("password", "env ", r"\bENV \w{0,60}(?:PASSWORD|SECRET|TOKEN|API_KEY) ([^\s=]++)", _is_given),
    # auth=("admin", "VALUE")
    ("password", "auth", r"""[Aa]uth(?: ?= ?)?\(["'][^"'\n]{1,99}+["'], ?["']([^"'\n]{1,200}+)["']\)""", _is_given),
)

# Programs, and what comes before a password on their command lines. Notes and answers quote such commands too.
_PASSWORD_OPTIONS = (
    ("mysql mariadb 7z", "-p"),
    ("sshpass mongo", "-p ?"),
    ("docker podman az oc helm cf", r"login(?: \S{1,200}+){0,8}? -p ?"),
    ("redis-cli", "-a "),
    ("sqlcmd bcp zip unzip", "-P ?"),
    ("ldap", "-w ?"),
    ("keytool jarsigner", r"-\w{3,9}pass "),
    ("htpasswd", r"-\w{0,4}b\w{0,4} \S{1,200}+ \S{1,200}+ "),
    ("secret", r"(?:set|put|create) [^\n|;&]{0,300}?(?:--body|-b|--value|--secret-string|<<<)[ =]"),
)


def find(text: str, folded: str) -> Iterator[Span]:
    for kind, needles, pattern, is_secret in _PHRASES:
        if holds(folded, needles):
            for match in re.finditer(pattern, text):
                group = match.lastindex or 0
                if is_secret(match[group]):
                    yield match.start(group), match.end(group), kind
    for programs, option in _PASSWORD_OPTIONS:
        if holds(folded, programs):
            names = programs.replace(" ", "|")
            for match in re.finditer(
                rf"(?<![\w.-])(?:{names})[a-z]{{0,7}}(?= ){_SAME_COMMAND}{option}{_ARGUMENT}", text
            ):
                group = match.lastindex or 0
                if _is_given(match[group]) and not re.fullmatch(_PORTS, match[group]):
                    yield match.start(group), match.end(group), "flag"
    for match in re.finditer(_ALONE, text):
        in_query = re.search(r"[?&][\w-]+=$", text[max(match.start() - 40, 0) : match.start()])
        if _is_generated(match[0]) and not (in_query or is_identifier(match[0])):
            yield *match.span(), "random string"


def _is_generated(word: str) -> bool:
    """Hashes and UUIDs have one case. Names have words in them, so they switch between cases less often."""
    mixed = all(re.search(kind, word) for kind in ("[0-9]", "[a-z]", "[A-Z]"))
    runs = re.findall(r"[A-Z]?[a-z]+|[A-Z]+|[0-9]+", word)
    return mixed and not word.startswith("0x") and len(word) < 2.7 * len(runs)
