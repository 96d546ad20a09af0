"""The tools. Parameter names follow claude-mem's, so that its users' prompts and skills keep working."""

from itertools import accumulate
from typing import Annotated, Any, ClassVar, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from dotmem.api import Memory
from dotmem.errors import InputError, NotFoundError
from dotmem.events.off_record import TOOL_NAME
from dotmem.notes import scope
from dotmem.notes.note import CHAPTER, COMMIT, CONVERSATION, DOC, OBSERVATION_TYPES
from dotmem.notes.passage import Entry, Passage
from dotmem.operations import off_record
from dotmem.operations.save import Request
from dotmem.recall import check, present, recap, time_phrases
from dotmem.recall.why import story
from dotmem.worker import agent_rules, agent_updates

MAX_BYTES = 36_000  # of an answer's text. Codex cuts the middle out of 40,000, and Claude Code previews 50,000.
_TYPES = ("rule", "lesson", "todo", *OBSERVATION_TYPES, "session", CHAPTER, CONVERSATION, COMMIT, DOC)
_NOTHING = "Memory holds nothing on that."
_OFF_THE_RECORD = (
    "Nothing was saved: this session, or one beside it, is off the record until the user types `dotmem:on`."
)


def _words(value: Any) -> Any:
    """Return a list of words, for which models send a list, a comma list or a number."""
    values = value if isinstance(value, list) else str(value).strip("[]").split(",")
    return [word for item in values if (word := str(item).strip(" \"'"))]


Words = Annotated[list[str], BeforeValidator(_words), Field(max_length=200)]
Text = Annotated[str, BeforeValidator(lambda value: str(value) if isinstance(value, int) else value)]
Quotes = Annotated[list[str], BeforeValidator(lambda value: [value] if isinstance(value, str) else value)]
Depth = Annotated[int, Field(ge=0, le=50)]


def _fitting(texts: list[str]) -> list[str]:
    """Return the first texts, as many as an answer has room for. If the very first is too long, it loses its middle."""
    sizes = accumulate(len(text.encode()) + 2 for text in texts)
    fitting = [text for text, size in zip(texts, sizes, strict=True) if size <= MAX_BYTES]
    if fitting or not texts:
        return fitting
    data, half = texts[0].encode(), MAX_BYTES // 2
    start, end = data[:half].decode(errors="ignore"), data[-half:].decode(errors="ignore")
    return [f"{start}\n[… This is too long for one answer. The `dotmem` command prints all of it.]\n{end}"]


class Tool(BaseModel):
    reads_only: ClassVar[bool] = True
    meta: ClassVar[dict[str, Any] | None] = None  # what particular clients are told about it
    project: str = ""

    def run(self, memory: Memory, session: str) -> str:
        raise NotImplementedError


class WritingTool(Tool):
    """Refuses an argument that it does not know, since that may have been meant to change where it writes."""

    model_config = ConfigDict(extra="forbid")
    reads_only = False


class Search(Tool):
    """What earlier sessions decided, turned down or fixed, and why. Use it before you debug, design or choose."""

    meta = {"anthropic/alwaysLoad": True}  # Claude Code would show only its name, until the model asked for more.

    query: Text = Field("", description="A question, keywords, a path or an error")
    limit: int = Field(10, ge=1, le=100)
    offset: int = Field(0, ge=0, le=100_000)
    type: Words = Field([], description=", ".join(_TYPES))
    obs_type: Words = []
    concept: Words = []
    file: Words = []
    dateStart: Text = Field("", description="A date, last week or 7d")
    dateEnd: Text = ""
    session: str = ""
    branch: str = ""
    author: str = ""
    orderBy: Literal["relevance", "date_desc", "date_asc"] = "relevance"
    project: str = Field("", description="Another project's folder")

    def run(self, memory: Memory, session: str) -> str:
        kinds = {"sessions": "session", "prompts": "conversation", "observations": ""}
        types = [kinds.get(name, name) for name in (*self.type, *self.obs_type)]
        hits = memory.search(
            self.query,
            types=[name for name in types if name],
            except_types=["session", "conversation"] if self.type == ["observations"] else [],
            concepts=self.concept,
            files=self.file,
            since=self.dateStart,
            until=self.dateEnd,
            session=self.session,
            branch=self.branch,
            author=self.author,
            limit=self.limit,
            offset=self.offset,
            order={"date_desc": "newest", "date_asc": "oldest"}.get(self.orderBy, "relevance"),
            asked_in=session,
        )
        lines = _fitting([present.index_line(hit.note, excerpt=hit.excerpt, account=hit.account) for hit in hits])
        if len(lines) < len(hits):
            lines.append(f"No more fit. Go on with offset {self.offset + len(lines)}.")
        found = present.framed("\n".join(lines), [hit.note for hit in hits]) if hits else _NOTHING
        return f"{time_phrases.explain(self.query)}\n{found}".lstrip()


class Why(Tool):
    """Why code is as it is, and what was tried. Use it before you change what looks odd."""

    path: str = Field(description="a.py, a.py:12, a.py:10-20 or a.py:name")
    limit: int = Field(story.LIMIT, ge=1, le=100)

    def run(self, memory: Memory, session: str) -> str:
        found = memory.why(self.path, limit=self.limit)
        return present.framed(_fitting([story.as_text(found)])[0])


class GetTimeline(Tool):
    """What happened around ids, a date or a query."""

    anchor: Text = ""
    ids: Words = []
    query: Text = ""
    depth_before: Depth = 3
    depth_after: Depth = 3

    def run(self, memory: Memory, session: str) -> str:
        names = [*_words(self.anchor), *self.ids]
        notes, anchors = memory.timeline(*names, query=self.query, before=self.depth_before, after=self.depth_after)
        lines = _fitting([("* " if note.id in anchors else "") + present.index_line(note) for note in notes])
        if len(lines) < len(notes):
            lines.append("No more fit. Ask about fewer ids.")
        return present.framed("\n".join(lines), notes) if notes else _NOTHING


class GetObservations(Tool):
    """Whole notes, chapters by file name, and episodes, if search told too little."""

    ids: Words

    def run(self, memory: Memory, session: str) -> str:
        notes, missing = [], []
        for name in self.ids:
            try:
                notes.append(memory.get(name))
            except NotFoundError as error:
                missing.append(str(error))
        if not notes:
            raise NotFoundError(" ".join(missing) or "Give at least one id.")
        texts = []
        for note in notes:
            if isinstance(note, Passage) and note.type == CHAPTER:
                texts.append(present.of_handbook(note, memory.sources(note)))
            elif isinstance(note, Passage):
                texts.append(present.whole_exchange(note, memory.exchange(note)))
            else:
                texts.append(present.whole(note))
        texts = _fitting(texts)
        if left_out := notes[len(texts) :]:
            texts.append(f"No more fit. Ask again for: {', '.join(note.id for note in left_out)}")
        return present.framed("\n\n".join([*texts, *missing]), notes)


class Recap(Tool):
    """What was done, decided, learned and left open."""

    since: Text = Field("", description="Default: the last week of work")
    until: Text = ""
    author: str = ""

    def run(self, memory: Memory, session: str) -> str:
        found = memory.recap(self.since, self.until, self.author)
        text = recap.markdown([found])
        return present.framed(_fitting([text])[0]) if text else recap.nothing([found])


class SaveObservation(WritingTool):
    """Save what later sessions should know. It may begin LESSON: or TODO:"""

    text: str
    title: str = ""
    type: str = ""
    concepts: Words = []
    files: Words = []
    supersedes: Words = Field([], description="Ids that it reverses")
    evidence: Words = Field([], description="Commits or ids")
    personal: bool = Field(False, description="Only if the user wants it in all projects")
    private: bool = Field(False, description="If it is about the user, and not for the team")

    def run(self, memory: Memory, session: str) -> str:
        if off_record.holds_now(memory.project, session):
            raise InputError(_OFF_THE_RECORD)
        request = Request(**self.model_dump(exclude={"project", "personal", "private"}), session=session)
        is_private = self.private or agent_rules.retells_stated_rule(memory.project, f"{self.title} {self.text}")
        whose = scope.PERSONAL if self.personal else scope.PRIVATE if is_private else ""
        note, is_new, warning = memory.save(request, whose)
        kind = f"{present.whose(note)} {note.type}".strip()
        said = [f"Saved as {note.id} ({kind})." if is_new else f"Memory already holds this, as {note.id}."]
        if warning:
            said.append(warning)
        if note.disputes:
            said.append(f"{', '.join(note.disputes)} is a person's, so it is only flagged. Tell the user.")
        return " ".join(said)


class SetRule(WritingTool):
    """When the user says how to work from now on. Not for this task's orders."""

    quote: str = Field(description="Their exact words")
    rule: str = Field(description="One imperative sentence")
    scope: Literal["private", "project", "personal"] = Field(
        "private", description="project: clearly a team convention. personal: they said all projects"
    )
    paths: Words = []
    branch: str = ""
    until: Text = Field("", description="YYYY-MM-DD")
    supersedes: Words = []

    def run(self, memory: Memory, session: str) -> str:
        limits = scope.Limits(self.paths, self.branch, self.until)
        with memory.workspace() as workspace:
            rule = agent_rules.set_rule(workspace, session, self.quote, self.rule, self.scope, limits, self.supersedes)
        return f"It is the {scope.scope_of(rule)} rule {rule.id}."


class Forget(WritingTool):
    """Take a wrong note out of recall, or a rule that the user withdraws."""

    id: Text
    quote: str = Field("", description="For a rule: their exact words")

    def run(self, memory: Memory, session: str) -> str:
        if memory.get(self.id).type == "rule":
            with memory.workspace() as workspace:
                rule = agent_rules.withdraw(workspace, session, self.quote, self.id)
            return f"Withdrew {rule.id}{', for this user only' if rule.teammate else ''}."
        return f"Forgot {memory.forget(self.id, by_person=False).note.id}."


class CloseTodo(WritingTool):
    """Close open work that is done or dropped."""

    id: Text
    dropped: bool = False

    def run(self, memory: Memory, session: str) -> str:
        return f"Closed {memory.done(self.id, dropped=self.dropped).id}."


class UpdateMemory(WritingTool):
    """Settle a note or handbook line that you checked. With no id, list those in doubt."""

    id: Text = ""
    action: Literal["list", "confirm", "correct", "retire"] = "list"
    text: str = Field("", description="All of it, corrected")
    quote: str = Field("", description="For a rule or a person's: their exact words")

    def run(self, memory: Memory, session: str) -> str:
        with memory.workspace() as workspace:
            if self.action == "list" and not self.id:
                return self._listed(check.doubtful(workspace))
            if self.action == "list" or not self.id:
                raise InputError("Give an `id` and an `action`, or neither for the list.")
            entry = agent_updates.find(workspace, self.id)
            if self.action == "confirm":
                agent_updates.confirm(workspace, entry)
                return f"Confirmed {entry.id}."
            if self.action == "retire":
                agent_updates.retire(workspace, entry, session, self.quote)
                return f"Retired {entry.id}."
            if off_record.holds_now(memory.project, session):
                raise InputError(_OFF_THE_RECORD)
            return f"Corrected it, as {agent_updates.correct(workspace, entry, self.text, session, self.quote)}."

    def _listed(self, entries: list[Entry]) -> str:
        lines = [present.index_line(each) + (" [a person's]" if each.by_person else "") for each in entries]
        if not lines:
            return "Nothing is in doubt."
        fitting = _fitting(lines)
        more = ["No more fit. Settle these, and ask again."] if len(fitting) < len(lines) else []
        return present.framed("\n".join([*fitting, *more]))


class OffTheRecord(WritingTool):
    """Keep nothing more of this session, if the user asks."""

    quote: str = Field(description="Their exact words")
    take_back: Quotes = Field([], description="Exact words of each earlier prompt to erase")

    def run(self, memory: Memory, session: str) -> str:
        with memory.workspace() as workspace:
            if workspace.settings.observer == "off":
                raise InputError("Nothing was changed: dotmem is not recording here at all.")
            off_record.by_agent(workspace, session, self.quote, self.take_back)
        erased = ", and the earlier turns are being erased" if self.take_back else ""
        return (
            f"This turn and the rest of the session are off the record{erased}. Tell the user that `dotmem:on` ends it."
        )


TOOLS: dict[str, type[Tool]] = {
    "search": Search,
    "why": Why,
    "timeline": GetTimeline,
    "get_observations": GetObservations,
    "recap": Recap,
    "save_observation": SaveObservation,
    "set_rule": SetRule,
    "update_memory": UpdateMemory,
    "close_todo": CloseTodo,
    "forget": Forget,
    TOOL_NAME: OffTheRecord,
}


def schema(tool: type[Tool]) -> dict[str, Any]:
    """Return a tool's schema without pydantic's titles and bounds, which the agent would pay for in every session."""
    full = tool.model_json_schema()
    kept = ("type", "items", "enum", "description")
    properties = {
        name: {key: value for key, value in spec.items() if key in kept} for name, spec in full["properties"].items()
    }
    project = properties.pop("project")
    if tool.reads_only:  # a writing tool accepts only this project, so it does not offer the choice
        properties["project"] = project
    for name in {"type", "obs_type", "concept", "file"}.intersection(properties):
        properties[name].pop("items", None)  # claude-mem's users send these as comma lists
        properties[name]["type"] = "string"
    return {
        "type": "object",
        "properties": properties,
        **({"required": full["required"]} if "required" in full else {}),
    }
