"""Finds the tokens that their own shape gives away: a vendor's prefix, or a long run of generated characters."""

import re
from collections.abc import Iterator

from dotmem.privacy.values import Span, is_identifier, keywords_in, runs_of

_START = r"(?:(?<![\w-])|(?<=\\[nrt])|(?<=%3D)|(?<=%20)|(?<=^-))"  # also after an escape, and on a diff's line

_ALONE = r"(?<![\w/.+\\%#@$-])[A-Za-z0-9]{16,128}+(?![\w/+=(-]|\.\w)"  # no part of a path, an address or encoded data
_NOT_A_TOKEN = r"""(?x)
    (?!sk-ant-|xox)[a-z]{1,14}[0-9]{0,2}(?:[_.-]+[a-z]{1,14}[0-9]{0,2})*   # sk-learn-compatible-estimators
  | .{0,14}[xX]{12,}                                                       # ghp_xxxxxxxxxxxx
"""

# The kind; keywords, of which the lower-case text must hold one for the pattern to be tried; the pattern.
_TOKENS = (
    ("API key", "sk-", r"sk-[\w-]{20,}"),  # Anthropic, OpenAI and those that follow them
    ("GitHub token", "ghp_ gho_ ghu_ ghs_ ghr_ github_pat_", r"gh[pousr]_\w{20,}|github_pat_\w{20,}"),
    ("GitLab token", "glpat- gldt- glrt- glptt- glcbt-", r"gl(?:pat|dt|rt|ptt|cbt)-[\w-]{16,}(?:\.[\w-]+)*"),
    ("AWS key", "akia asia", r"(?:AKIA|ASIA)[A-Z0-9]{16}\b"),
    ("Google key", "aiza ya29. gocspx- 1//0", r"AIza[\w-]{30,}|(?:ya29\.(?:\w\.)?|GOCSPX-|1//0)[\w-]{20,}"),
    ("Slack token", "xox xapp-", r"(?:xox[a-z]|xapp)-[\w-]{10,}"),
    ("Stripe key", "k_live_ k_test_ whsec_", r"(?:[sr]k_(?:live|test)|whsec)_[\w+/=]{10,}"),
    ("npm token", "npm_", r"npm_[A-Za-z0-9]{30,}"),
    ("PyPI token", "pypi-ag", r"pypi-Ag[\w-]{20,}"),
    ("Hugging Face token", "hf_", r"hf_[A-Za-z0-9]{30,}"),
    ("Supabase key", "sbp_ sb_secret_", r"(?:sbp|sb_secret)_[\w-]{20,}"),
    ("SendGrid key", "sg.", r"SG\.[\w-]{16,}+\.[\w-]{16,}"),
    ("Twilio key", "sk", r"SK[0-9a-f]{32}\b"),
    ("Mailgun key", "key-", r"key-[0-9a-f]{32}\b"),
    ("Telegram token", ":aa", r"(?:bot)?\d{8,10}:AA[\w-]{30,}"),
    ("Vault token", "hvs. hvb.", r"hv[sb]\.[\w-]{24,}"),
    ("age key", "age-secret-key-", r"AGE-SECRET-KEY-1[A-Z0-9]{40,}"),
    ("Shopify token", "shpat_ shpss_ shpca_", r"shp(?:at|ss|ca)_[0-9a-fA-F]{32}"),
    ("API key", "gsk_ xai- pplx- r8_ ntn_ nvapi-", r"(?:gsk_|xai-|pplx-|r8_|ntn_)[A-Za-z0-9]{30,}|nvapi-[\w-]{30,}"),
    ("API key", "_v1_ dckr_pat_ lin_api_ tskey-", r"(?:do[por]_v1_|dckr_pat_|lin_api_|tskey-)[\w-]{20,}"),
    ("API key", "sntry glsa_ pmak- atatt figd_", r"(?:sntry[su]_|glsa_|PMAK-|ATATT|figd_)[\w=+/-]{30,}"),
    ("API key", "dapi dp.st. pscale_", r"dapi[0-9a-f]{32}|(?:dp\.st\.|pscale_(?:tkn|pw)_)[\w.-]{30,}"),
    ("JWT", "eyj", r"eyJ[\w-]{8,}+(?:\.{1,2}[\w-]{2,}+){1,4}"),
)
_BY_KEYWORD = {keyword: (kind, pattern) for kind, keywords, pattern in _TOKENS for keyword in keywords.split()}


def find(text: str, folded: str) -> Iterator[Span]:
    """Yield the tokens in `text`, of which `folded` is the lower-case form."""
    for kind, pattern in sorted({_BY_KEYWORD[keyword] for keyword in keywords_in(folded, _BY_KEYWORD)}):
        # The pattern alone starts with a literal, which is many times quicker to rule out. A JWT's is not linear alone.
        if kind != "JWT" and not re.search(pattern, text):
            continue
        for match in re.finditer(f"{_START}(?:{pattern})", text, re.ASCII | re.MULTILINE):
            if not re.fullmatch(_NOT_A_TOKEN, match[0][:200]):
                yield *match.span(), kind
    for match in re.finditer(_ALONE, text):
        if _is_generated(match[0]) and not _is_in_query(text, match.start()):
            yield *match.span(), "random string"


def _is_generated(word: str) -> bool:
    """Return whether a word is random. Hashes have one case, and names switch between cases less often."""
    if word.startswith("0x") or not all(re.search(kind, word) for kind in ("[0-9]", "[a-z]", "[A-Z]")):
        return False
    return len(word) < 2.7 * len(runs_of(word)) and not is_identifier(word)


def _is_in_query(text: str, start: int) -> bool:
    """Return whether a value follows a name in an address, as a video's id does in `watch?v=`."""
    return re.search(r"[?&][\w-]+=$", text[max(start - 40, 0) : start]) is not None
