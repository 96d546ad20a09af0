"""Reads what the user and the agent said, without a model. Most cue words are English or Japanese."""

import re

from dotmem.text import one_line, tokens
from dotmem.text import sentences as split_sentences

MAX_TITLE = 140
_GUESS = re.compile(
    r"(?i)\b(might|maybe|may be|may have|probably|perhaps|possibly|presumably|likely|seems?|appears? to|could be"
    r"|i (think|guess|suspect|believe|assume)|my guess|not sure|should (now )?(work|fix|be fixed)|hopefully)\b"
    r"|可能性|可能是|也许|かもしれ|と思|おそらく|はずです"
)
_CHATTER = re.compile(
    r"(?i)(let me|i'?ll |i will|now (i|let)|would you|do you want|want me to|shall i|feel free|here('s| is| are)\b"
    r"|you'?re (absolutely )?(right|welcome)|hello|hi\b|thanks|sorry|i apologi|waiting for|api error|if you\b|you can\b"
    r"|i (can't|cannot|couldn't)|i was (wrong|mistaken)|good (catch|point|question)|now you\b"
    r"|i('ve| have)? (looked (at|through)|read|reviewed|checked) [^,:;]{0,40}$|我(查看|检查|看)了[^，]{0,12}$)"
)
_CHECKS = r"(?:tests?|checks?|lint(?:ing|er)?|type ?checks?|builds?|suite|hooks?|vet|compilation|ci)"
# A status line reports on the work, and says nothing of the project.
_STATUS = re.compile(
    rf"(?i)\b{_CHECKS}`?(?: \w+){{0,2}} (?:pass(?:es|ed|ing)?|succe\w+|green|clean(?:ly)?)\b(?! (?:an?|the|it|`))"
    r"|\b(?:compiles?|builds?) (?:clean|success|fine|and)|\bpre-?existing\b|\bunrelated to\b|\bworking tree\b"
    r"|^(?:all|both|everything|the)\b[^.:—]{0,40}\b(?:done|clean|good|green|passing|in place|complete[d]?|implemented"
    r"|applied|(?:is|are|been|were|was) (?:now )?(?:updated|made|fixed|resolved))\b[^,]{0,25}$"
    r"|^(?:(?:the )?commit(?:ted|s)?|pushed|pr|pull request)\b|^\W*(?:\w+ ){0,3}(?:successfully"
    r"|complete)\W*$|\bsummary of\b"
    r"|^(?:created|made|opened) (?:\w+ )?(?:commits?|pr|pull request)\b|^no (?:\w+ ){0,2}(?:errors|failures|changes)\b"
    r"|完了|全テスト|テスト.{0,12}(?:通|パス|成功|pass)"
    r"|(?:コミット|プッシュ|確認|PR ?を?作成)(?:しました|済み)|まとめ|^以下|次のとおり"
    r"|^.{0,8}(?:しました|分かりました|わかりました)。?$"
)
_RETELLS = re.compile(
    r"(?i)\b(?:according to|per|from|based on|in) (?:the |my |our |your )?(?:project(?:'s)? |saved |stored )"
    r"(?:memory|notes?)\b|\b(?:according to|per|based on) (?:the |my |our )?(?:memory|notes?|dotmem)\b"
    r"|\b(?:memory|notes?|dotmem) (?:says?|records?|shows?|mentions?)\b"
    r"|\b(?:earlier|previous|past) session\b|メモリによると"
)
_OPENER = re.compile(
    r"(?i)^(done|fixed|the fix|the change is done|修正内容|perfect|great|ok(ay)?|all set|summary"
    r"|found it|yes|no|sure)\s*[:!,.—–-]+\s+"
)
# Words that lean on what was said before, so that a sentence which starts with one cannot be read alone.
_LEANS = re.compile(
    r"(?i)(?:it|its|it's|this|that|that's|these|those|they|their|both|also|and|but|so|then|now|here|there|however|same"
    r"|instead|otherwise|because|since|which|only|just|one|two|three|each|you|your)\b(?![-_.(])"
    r"|[こそあ](?:れ|の|ちら)|また|ただし"
)
_CODE = r"`[^`\n]*`"
_BOLD = re.compile(rf"({_CODE})|(?<![/*])\*\*(?![/\s*])((?:{_CODE}|[^`\n])+?)(?<![/\s])\*\*")
_LINE_NUMBERS = re.compile(r" ?\((?:at |around )?~?lines? ~?\d[\d\s,~–-]*\)| (?:at|on) lines? ~?\d+(?:[–-]\d+)?")
LIST_ITEM = re.compile(r"\s*(?:[-*•]|\d+[.)])\s+")


def without_code_blocks(text: str) -> str:
    return re.sub(r"```.*?(```|\Z)", "\n", text[:20_000], flags=re.DOTALL)


def plain(line: str) -> str:
    """Return a line without bold marks, link targets and line numbers. Globs such as `src/**/*.ts` stay whole."""
    line = _BOLD.sub(lambda found: found[1] or found[2], line[:2000])
    line = re.sub(r"\[([^\]]+)\]\(https?://[^)]*\)", r"\1", line)
    return _LINE_NUMBERS.sub("", line).strip()


def sentences(text: str) -> list[str]:
    """Return the sentences of a text, without its code blocks, tables, headings and markup."""
    found = []
    for line in without_code_blocks(text).splitlines():
        if re.match(r"\s*(?:[|#]|-{3})", line):
            continue
        found += split_sentences(plain(re.sub(r"^\s*([-*•>]|\d+[.)])\s+", "", line)))
    return [one_line(sentence, 400) for sentence in found]


def unquoted_lines(text: str) -> str:
    """Return a text without its code blocks, and without the lines that are a quotation."""
    return re.sub(r'(?m)^ *(?:>.*|["“].*["”] *)$', "", without_code_blocks(text))


def unquoted(text: str) -> str:
    """Return a text without the lines and the sentences that it quotes, which are someone else's."""
    text = unquoted_lines(text)

    def unless_a_name(quoted: re.Match[str]) -> str:
        is_sentence = len(quoted[0].split()) > 3 or re.search(r"[。、]|[.!?].$", quoted[0])
        return "“…”" if is_sentence else quoted[0]

    return re.sub(r'"[^"]*"|“[^”]*”|「[^」]*」|«[^»]*»|(?<![\w`])\'[^\'`]*\'(?!\w)', unless_a_name, text)


def is_statement(sentence: str) -> bool:
    """Return True if a sentence asserts something, and is no guess, question, pleasantry, status or retold memory."""
    if tokens(sentence) <= 4 or sentence.endswith(("?", "？", ":", "：")):
        return False
    words = re.sub(_CODE, "`code`", sentence)
    return not (_GUESS.search(words) or _CHATTER.match(words) or _STATUS.search(words) or _RETELLS.search(words))


def without_opener(sentence: str) -> str:
    return _OPENER.sub("", sentence)


def capitalized(text: str) -> str:
    first = text.partition(" ")[0].rstrip(",")
    is_plain_word = first.replace("'", "").isalpha() and first.islower()
    return text[0].upper() + text[1:] if is_plain_word else text


def as_title(sentence: str) -> str:
    """Return a sentence as a title, or nothing if it cannot be read alone or cannot be shortened at a clause."""
    title = re.sub(r"^(I|We)('ve| have)? (?=\w+ed\b)", "", sentence).rstrip(".。 ")
    if len(title) > MAX_TITLE:
        title = re.sub(rf"({_CODE})| \([^()]*\)|（[^（）]*）", lambda found: found[1] or "", title)
    if len(title) > MAX_TITLE:
        breaks = re.finditer(r" [—–] |; |, (?=which|so|causing|making|meaning|leaving|and)", title[:MAX_TITLE])
        ends = [found.start() for found in breaks if title.count("`", 0, found.start()) % 2 == 0]
        title = title[: max(ends, default=0)]
    if tokens(title) <= 4 or _LEANS.match(title):
        return ""
    return capitalized(title)


def paragraph(said: list[str], limit: int) -> str:
    """Return the first of these sentences that fit in about `limit` characters, as one paragraph."""
    text = ""
    for sentence in dict.fromkeys(said):
        if text and len(text) + len(sentence) > limit:
            break
        text += sentence if sentence.endswith("。") else f"{sentence.rstrip('.')}. "
    return text.strip()
