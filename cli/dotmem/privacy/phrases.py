"""Secrets that the words around them give away: keys, URLs, headers, flags and prose.

Time stays linear because each pattern either bounds what it scans before it can fail, or cannot start again inside it.
"""

import re
from collections.abc import Callable, Iterator

from dotmem.privacy.values import Span, holds, is_placeholder, is_public_id, is_random, is_term, is_word

_ARGUMENT = r"""(?:"(?P<double>[^"\n]{1,500}+)"|'(?P<single>[^'\n]{1,500}+)'|(?P<bare>[^\s"'`-][^\s"'`]*+))"""
_SAME_COMMAND = r"\b(?:[^\n|;&]|(?<=\\)\n){0,300}?\s"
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
    return any(_is_given(part.partition("=")[2].strip()) for part in value.split(";"))


def _anything(value: str) -> bool:
    return True


# The kind; what the lower-case text must hold for the pattern to be tried; the pattern; a test of its last group.
_PHRASES: tuple[tuple[str, str, str, Callable[[str], bool]], ...] = (
    (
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
    ("private key", "private-lines:", r"Private-Lines: \d+\s+((?:[A-Za-z0-9+/=]++\s++)++)", _anything),
    (
        "password in a URL",
        "@",
        r"""://[^\s:/"'<>\[]{0,200}+:(?!\d{1,5}[/?])"""
        r"""([^\s"<>`]{1,300}?)@(?![^\s"'@:,?]{0,99}@)""",
        _is_given,
    ),
    ("token in a URL", "@", r"://([\w-]{20,300}+)@", is_random),
    ("password in a URL", "@tcp(", r"\w:([^\s:]{1,200})@tcp\(", _is_given),
    (
        "webhook",
        "hooks.slack.com /api/webhooks/",
        r"(?:hooks\.slack\.com/(?:services|workflows|triggers)|discord(?:app)?\.com/api/webhooks)/([\w/-]{20,})",
        _anything,
    ),
    ("signature in a URL", "sig= signature=", r"(?i)[?&;](?:sig|(?:x-\w{3,4}-)?signature)=([\w%+/=-]{16,})", _anything),
    (
        "authorization header",
        "authorization",
        r"""(?i)authorization\\?["']?\]?[ \t]{0,8}[:=,][ \t]{0,8}\\?["'`]?"""
        r"""(?:bearer|basic|token|bot|api-?key|negotiate)[ \t]{1,8}([\w+/=.~:|%!@#*-]*[\w+/=*])""",
        lambda value: _is_given(value) and not re.fullmatch(r"[a-z]{1,14}|[A-Z_]+|[a-z]+[_-][a-z]+", value),
    ),
    ("bearer token", "bearer", r"(?i)\bbearer[ \t]{1,8}([\w+/=.~|-]{11,}[\w=])", _is_no_word),
    (
        "cookie",
        "cookie",
        r"""(?i)(?:\bcookie\\?["']?:[ \t]{0,8}\\?["']?|--cookie[ =]["']?)([\w.%-]{1,80}+=[^\n"'`\\]++)""",
        _is_cookie,
    ),
    (
        "flag",
        "--",
        r"--(?:[a-z]{1,20}-){0,3}(?<!no-)(?<!ask-)(?:pass(?:word|wd|phrase)?|secret|token|(?:api|access|secret)-?key)"
        rf"(?:=| {{1,2}}){_ARGUMENT}",
        _is_argument,
    ),
    ("flag", "mysql mariadb", rf"\b(?:mysql\w{{0,6}}|mariadb){_SAME_COMMAND}-p{_ARGUMENT}", _is_given),
    (
        "flag",
        "sshpass login mongo",
        rf"(?:\bsshpass |\b(?:(?:docker|podman|az|oc|registry) login|mongo(?:sh|dump|restore)?){_SAME_COMMAND})"
        rf"-p ?{_ARGUMENT}",
        lambda value: _is_given(value) and not re.fullmatch(r"\d+:\d+", value),
    ),
    ("flag", "redis-cli", rf"\bredis-cli{_SAME_COMMAND}-a {_ARGUMENT}", _is_given),
    ("flag", "sqlcmd bcp", rf"\b(?:sqlcmd|bcp){_SAME_COMMAND}-P ?{_ARGUMENT}", _is_given),
    ("flag", "ldap", rf"\bldap[a-z]{{3,7}}{_SAME_COMMAND}-w ?{_ARGUMENT}", _is_given),
    ("flag", "storepass keypass", rf"(?<!\S)-(?:src|dest)?(?:store|key)pass {_ARGUMENT}", _is_argument),
    ("flag", "htpasswd", rf"\bhtpasswd -\w{{0,4}}b\w{{0,4}} \S{{1,200}}+ \S{{1,200}}+ {_ARGUMENT}", _is_given),
    ("flag", "vault", rf"\bvault (?:login|operator unseal) {_ARGUMENT}", is_random),
    (
        "flag",
        "secret",
        rf"\bsecrets? (?:set|put|create){_SAME_COMMAND}(?:--body|-b|--value|--secret-string|<<<)[ =]{_ARGUMENT}",
        _is_given,
    ),
    ("flag", "pass:", r"""-pass(?:in|out)? ["']?pass:([^\s"']++)""", _is_given),
    (
        "flag",
        "curl",
        rf"""\bcurl{_SAME_COMMAND}(?:-[a-zA-Z]{{0,4}}u ?|--(?:proxy-)?user[ =])["']?[^\s:"']{{0,100}}:([^\s"'`]++)""",
        _is_given,
    ),
    (
        "password",
        "identified password",
        r"(?i)\b(?:identified (?:with \w{1,40} )?by|(?:with|encrypted|login) password) '([^'\n]{1,200}+)'",
        _is_given,
    ),
    ("password", "machine", r"\bmachine \S{1,200}+\s{1,9}login \S{1,200}+\s{1,9}password (\S++)", _is_given),
    (
        "password",
        "password passphrase passcode passwort",
        r"(?i)\bpass(?:wor[dt]|phrase|code)"
        r"(?:(?: (?:for|of|to|on)(?: [\w.@'-]{1,40}+){1,4}?)?"
        r"(?: (?:is|was|ist|to|as|remains)(?: now| still| set to)?:?|:))?"
        r""" (?:["'`“‘](?P<quoted>[^\s"'`”’]{1,200}+)["'`”’]"""
        r"""|(?P<bare>(?=[^\s"'`]{0,40}\d)\w[^\s"'`]*[^\s"'`.,;:)?]))""",
        _is_no_word,
    ),
    (  # the folded text has "?" for every letter beyond ASCII
        "password",
        "contrase senha passe ??",
        r"(?i)(?:contraseña|senha|mot de passe|пароль|密码|密碼|パスワード|비밀번호)"
        r"(?: es| é| est|是|为|為|は|는)? ?[:：—-]? ?[\"'`“「]?([!#-&(-_a-~]{3,200}[A-Za-z0-9!])",
        _is_no_word,
    ),
    (  # words run together, as prose does not have them
        "password",
        "password passphrase",
        r"\b[Pp]ass(?:word|phrase) is:? `?([a-z]++(?:-[a-z]++){2,}|(?:[A-Z][a-z]++){2,})(?![\w(])",
        _anything,
    ),
    ("password", "env ", r"\bENV \w{0,60}(?:PASSWORD|SECRET|TOKEN|API_KEY) ([^\s=]++)", _is_given),
    ("password", "auth", r"""[Aa]uth(?: ?= ?)?\(["'][^"'\n]{1,99}+["'], ?["']([^"'\n]{1,200}+)["']\)""", _is_given),
    ("password", "| password", r"(?i)\| password {0,40}+\| {1,40}+`?([^\s|`]{1,200}+)`? {0,80}+\|", _is_no_word),
    (
        "password",
        "password passphrase",
        r"""(?i)\bpass(?:word|phrase) (?:is|was) (?:now )?["'“‘]([^"'”’\n]{1,200}+)["'”’]""",
        _is_given,
    ),
    (
        "token",
        "token secret key",
        r"(?i)(?:token|secret|(?:api|access|secret|license)[ _]?key)(?: for(?: [\w.-]{1,40}+){1,3}?)?"
        r"""(?: is| was)?:? ["'`]?([\w+/=-]{10,}+)""",
        lambda value: is_random(value) and not is_public_id(value),
    ),
    (
        "token",
        "token secret key",
        r"""(?i)(?:token|secret|(?:api|access|secret|license)[ _]?key) is:? ["'`]?([\w+/=!@#$%.-]{7,}[\w=])""",
        _is_no_word,
    ),
)


def find(text: str, folded: str) -> Iterator[Span]:
    for kind, needles, pattern, is_secret in _PHRASES:
        if holds(folded, needles):
            for match in re.finditer(pattern, text):
                if is_secret(match[group := match.lastindex or 0]):
                    yield match.start(group), match.end(group), kind
    for match in re.finditer(_ALONE, text):
        if _is_generated(match[0]) and not re.search(r"[?&][\w-]+=$", text[max(match.start() - 40, 0) : match.start()]):
            yield *match.span(), "random string"


def _is_generated(word: str) -> bool:
    """Hashes and UUIDs have one case. Names have words in them, so they switch between cases less often."""
    mixed = all(re.search(kind, word) for kind in ("[0-9]", "[a-z]", "[A-Z]"))
    runs = re.findall(r"[A-Z]?[a-z]+|[A-Z]+|[0-9]+", word)
    return mixed and not word.startswith("0x") and len(word) < 2.7 * len(runs)
