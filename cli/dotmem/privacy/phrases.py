"""Finds the secrets that the words around them give away: keys, URLs, headers and options.

Time stays linear because each pattern either bounds what it scans before it can fail, or cannot start again inside it.
"""

import re
from collections.abc import Callable, Iterator

from dotmem.privacy.values import Span, is_placeholder, is_random, is_term, is_word, keywords_in

_ARGUMENT = r"""(?:"(?P<double>[^"\n]{1,500}+)"|'(?P<single>[^'\n]{1,500}+)'|(?P<bare>[^\s"'`(\]-][^\s"'`]*+))"""
_SAME_COMMAND = r"\b(?:[^\n|;&]|(?<=\\)\n){0,300}?\s"
_PORTS = r"\d+:\d+"  # as in `docker run --name mongo -p 27017:27017`
_BREAK = r"(?:\s|\\+[nrt]|[\"'`,+>#-](?!---))"  # between a key's lines, however they are quoted
_CODE = r"""(?x)
    [A-Za-z_][\w.]*[(\[] | [A-Za-z_]+(?:\.[A-Za-z_]+\d?)+$   # token(), self.token
  | [~.]?/ | \w+:// | (?:[\w.-]+/)+[\w.-]+\.[a-z]{1,5}$      # paths and addresses
  | [\d.,-]{1,5}$                                            # 2.0
"""
_FLAG = (  # --password VALUE, --db-password=VALUE
    r"--(?:[a-z]{1,20}-){0,3}(?<!no-)(?<!ask-)(?:pass(?:word|wd|phrase)?|secret|token|(?:api|access|secret)-?key)"
    rf"(?:=| {{1,2}}){_ARGUMENT}"
)
# What comes before a flag in a sentence, where a command has its program: "Add --token support".
_WORD_OF_A_SENTENCE = r"(?<![^\s\[\"'])(?:[A-Z][a-z]+|the|an?|with|without|for|of|to|and|or|that|pass|use) $"
_TALK_OF_A_FLAG = r"""(?x)
    [A-Z_]+[\],.]*                                           # --password PASSWORD, in a help text
  | (?:flags?|options?|arg\w*|param\w*|switch)\W?            # the --token flag
  | (?:and|or|is|was|to|in|on|for|with|if|requires)\W?       # --token is needed
"""


def _is_given(value: str) -> bool:
    return not is_placeholder(value)


def _is_no_word(value: str) -> bool:
    value = value[:200].strip("*_()")
    return len(value) > 3 and not (is_placeholder(value) or is_word(value) or is_term(value) or re.match(_CODE, value))


def _is_argument(value: str) -> bool:
    return len(value) > 2 and not is_placeholder(value.rstrip("],.)")) and not re.fullmatch(_TALK_OF_A_FLAG, value)


def _is_header_value(value: str) -> bool:
    """Return whether the value is more than a name for one, such as `token`, `API_KEY` or `access-token`."""
    return _is_given(value) and not re.fullmatch(r"[a-z]{1,14}|[A-Z_]+|[a-z]+[_-][a-z]+", value)


def _has_key_data(value: str) -> bool:
    return re.search(r"[A-Za-z0-9+/]{12}", value) is not None


def _is_cookie(value: str) -> bool:
    """Return whether a cookie has a value, and not only attributes such as `SameSite=Lax`."""
    for pair in value.split(";"):
        name, _, content = pair.strip().partition("=")
        if name.lower() not in ("samesite", "path", "domain", "max-age", "expires") and _is_given(content):
            return True
    return False


def _anything(value: str) -> bool:
    return True


# The kind; keywords, of which the lower-case text must hold one; the pattern; a test of its last group.
_PHRASES: tuple[tuple[str, str, str, Callable[[str], bool]], ...] = (
    (  # -----BEGIN PRIVATE KEY-----, to its last line or as far as it goes
        "private key",
        "private",
        r"(-----? ?BEGIN [A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)? ?-----?"
        r"(?:(?:(?!----? ?BEGIN)[\s\S]){0,16000}?----? ?END [A-Z0-9 ]{0,40}-----?"
        rf"|(?:{_BREAK}{{0,80}}+(?:\d{{1,6}}[\t→:] ?)?(?:[\w+/=]{{16,}}+|(?:Proc-Type|DEK-Info|Version):[^\n\\]*+))++"
        r"(?:(?:\n|\\n)[\w+/=]++(?! ))?))",
        _has_key_data,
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
        _is_header_value,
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
    ("password", "env", r"\bENV \w{0,60}(?:PASSWORD|SECRET|TOKEN|API_KEY) ([^\s=]++)", _is_given),
    (  # auth=("admin", "VALUE"), smtp.login("bob", "VALUE")
        "password",
        "auth login log_in signin sign_in credential",
        r"(?i)(?:auth(?:enticat(?:e|ion))?|log_?in|sign_?in|credentials?)(?: ?= ?)?"
        r"""\(["'][^"'\n]{1,99}+["'], ?["']([^"'\n]{1,200}+)["']\)""",
        _is_given,
    ),
)

# Programs, and what comes before a password on their command lines. Notes and answers quote such commands too.
_PASSWORD_OPTIONS = (
    ("mysql mariadb 7z", "-p"),  # mysql -pVALUE
    ("sshpass mongo", "-p ?"),  # sshpass -p VALUE
    ("docker podman az oc helm cf", r"login(?: \S{1,200}+){0,8}? -p ?"),  # docker login -u me -p VALUE
    ("redis-cli", "-a "),  # redis-cli -a VALUE
    ("sqlcmd bcp zip unzip", "-P ?"),  # sqlcmd -P VALUE
    ("ldap", "-w ?"),  # ldapsearch -w VALUE
    ("keytool jarsigner", r"-\w{3,9}pass "),  # keytool -storepass VALUE
    ("htpasswd", r"-\w{0,4}b\w{0,4} \S{1,200}+ \S{1,200}+ "),  # htpasswd -b users admin VALUE
    # gh secret set NAME --body VALUE
    ("secret", r"(?:set|put|create) [^\n|;&]{0,300}?(?:--body|-b|--value|--secret-string|<<<)[ =]"),
)
_KEYWORDS = frozenset(keyword for _, keywords, _, _ in _PHRASES for keyword in keywords.split())
_PROGRAMS = frozenset(program for programs, _ in _PASSWORD_OPTIONS for program in programs.split())


def find(text: str, folded: str) -> Iterator[Span]:
    """Yield the secrets in `text`, of which `folded` is the lower-case form."""
    yield from _in_phrases(text, keywords_in(folded, _KEYWORDS))
    if re.search(r"-(?<=\s-)[a-zA-Z-]|<<<", text):  # Only a text with an option can have a password in one.
        yield from _in_options(text, keywords_in(text, _PROGRAMS))
    if "--" in text:
        yield from _in_flags(text)


def _in_phrases(text: str, present: set[str]) -> Iterator[Span]:
    if not present:
        return
    for kind, keywords, pattern, is_secret in _PHRASES:
        if present.isdisjoint(keywords.split()):
            continue
        for match in re.finditer(pattern, text):
            group = match.lastindex or 0
            if is_secret(match[group]):
                yield *match.span(group), kind


def _in_flags(text: str) -> Iterator[Span]:
    for match in re.finditer(_FLAG, text):
        group = match.lastindex or 0
        before = text[max(match.start() - 30, 0) : match.start()]
        is_next_word = "=" not in match[0] and re.match(r"[a-z]+(?:[.,;:]?$|\])", match["bare"] or "")
        is_sentence = is_next_word and re.search(_WORD_OF_A_SENTENCE, before)
        if _is_argument(match[group]) and not is_sentence:
            yield *match.span(group), "flag"


def _in_options(text: str, present: set[str]) -> Iterator[Span]:
    for programs, option in _PASSWORD_OPTIONS:
        if present.isdisjoint(programs.split()):
            continue
        names = programs.replace(" ", "|")
        command = rf"(?<![\w.-])(?:{names})[a-z]{{0,7}}(?= ){_SAME_COMMAND}{option}{_ARGUMENT}"
        for match in re.finditer(command, text):
            group = match.lastindex or 0
            if _is_given(match[group]) and not re.fullmatch(_PORTS, match[group]):
                yield *match.span(group), "flag"
