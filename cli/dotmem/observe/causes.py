"""Finds the cause that an answer gives for a fault, and tells when an earlier diagnosis is taken back."""

import re

from dotmem.notes.turn import Turn
from dotmem.observe import prose

_NAME = r"(?:the )?(?:real |actual |root |underlying )*(?:cause|problem|issue|bug)"
_HEADING = re.compile(rf"(?im)^(?:#+ *|\*\*)(?:{_NAME}|.{{0,6}}原因)[:：*]* *\n+(?=[^#\n])")
_LABELLED = re.compile(
    rf"(?i)(?:{_NAME}(?: \d+)?(?: [—–-] [^:]{{1,40}})?|what was wrong|fixed|found it|(?:根本)?原因)\s*[:：]\s*"
    rf"|{_NAME} (?:here )?(?:is|was)(?: that|:) |(?:根本)?原因は、?"
)
_EXPLAINS = re.compile(r"(?i)\b(?:because|caused by|due to|the (?:root )?cause of)\b|因为|が原因")
_SYMPTOM = re.compile(
    r"(?i)\b(?:fail\w*|error\w*|crash\w*|hangs?|hung|leak\w*|broke\w*|breaks?|wrong\w*|slow\w*|time[sd]? ?outs?|off"
    r"|missing|lost|stuck|empty|twice|flaky|deadlock\w*|ignored|dropped|rejected|never|was|were|caused by)\b|n't\b"
    r"|エラー|失敗|原因|失败|错误"
)
_CHOICE = re.compile(r"(?i)(?:we|i)(?:'ve| have)? (?:decided|chose|settled on|went with|opted)|decision: ")
_RETRACTS = re.compile(
    r"(?i)\bi was (?:wrong|mistaken)"
    r"|\bmy (?:earlier|previous|first|initial|last) \w+ (?:was|is) (?:wrong|incorrect|mistaken)"
    r"|\b(?:was|is)(?: not|n't) the (?:real |actual |root )*(?:cause|problem|culprit)|\bi misdiagnosed|\bred herring"
    r"|\bthe (?:real|actual|true) (?:root )?(?:cause|problem|issue|culprit)"
    r"|誤りでした|間違っていました|本当の原因|訂正します"
)
_STILL_BROKEN = re.compile(
    r"(?i)\bstill (?:fail|broken|crash|happen|hang|not|the same|get|see|there|does|empty|missing|wrong|slow)"
    r"|\b(?:didn't|did not|doesn't) (?:help|fix)"
    r"|\bsame (?:error|problem|issue)\b|\bthat's (?:wrong|not it)|直っていません|まだ.{0,10}エラー"
)


def stated(answer: str) -> tuple[str, list[str]]:
    """Return a title that gives the cause which an answer states, and the statements from that one on."""
    said = prose.sentences(_HEADING.sub("Cause: ", prose.unquoted_lines(answer)))
    for at, sentence in enumerate(said):
        label = _LABELLED.match(sentence)
        claim = sentence[label.end() :] if label else prose.without_opener(sentence)
        explains = at < 5 and _EXPLAINS.search(claim) and _SYMPTOM.search(claim)
        if _CHOICE.match(claim):  # The reason for a choice is no fault's cause.
            continue
        if (label or explains) and prose.is_statement(claim) and (title := prose.as_title(claim)):
            return title, [prose.capitalized(claim), *filter(prose.is_statement, said[at + 1 :])]
    return "", []


def takes_back(turn: Turn) -> bool:
    """Return True if the person says that the last fix did not help, or the agent that its diagnosis was wrong."""
    if turn.request and _STILL_BROKEN.search(turn.request.text[:300]):
        return True
    return bool(turn.answer and _RETRACTS.search(turn.answer.text[:3000]))
