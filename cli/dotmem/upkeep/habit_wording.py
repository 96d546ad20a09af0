"""Has a model say which repeated requests are habits, and word each as a rule or a how-to."""

import json
from collections.abc import Sequence
from typing import Literal

from pydantic import BaseModel

from dotmem import folders
from dotmem.llm.client import Model
from dotmem.text import one_line


class Verdict(BaseModel):
    group: int
    kind: Literal["rule", "how-to", "none"]
    title: str = ""
    steps: str = ""


class Answer(BaseModel):
    verdicts: list[Verdict]


def ask(model: Model, groups: Sequence[dict[str, object]]) -> list[Verdict | None]:
    """Return the model's verdict on each of the groups, or None where it gave none that can be used."""
    numbered = [{"group": number, **group} for number, group in enumerate(groups)]
    prompt = json.dumps(numbered, ensure_ascii=False)
    answer = model.ask(folders.template("prompts/habits.md"), prompt, Answer, purpose="upkeep")
    verdicts = {}
    for each in answer.verdicts:
        each.title, each.steps = one_line(each.title, 200), one_line(each.steps, 600)
        if each.title or each.kind == "none":
            verdicts[each.group] = each
    return [verdicts.get(number) for number in range(len(groups))]
