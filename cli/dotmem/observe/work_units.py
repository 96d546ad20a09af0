"""Divides a batch's events into units of work, each of which may become an observation."""

import re
from dataclasses import dataclass, field

from dotmem.events import event as kinds
from dotmem.events.event import Event
from dotmem.observe import action_lines, causes, decisions, open_work, plans, prose, shell
from dotmem.observe.batch import Batch
from dotmem.observe.fixes import Failure, is_prose
from dotmem.text import tokens

# Housekeeping and looks, of which git's own log says all that there is to say.
_ROUTINE = re.compile(
    r"(?i)^(?:\w+(?:\(.*\))?: )?(?:(?:wip|merge|bump|release (?:version )?v?\d\S*|(?:re)?format\w*"
    r"|pin\b.{0,30}\b(?:versions?|dependencies)|initial commit)\b"
    r"|(?:fix|apply|run|resolve) (?:\w+ )?(?:typos?|lint\w*|formatting|prettier|whitespace)"
    r"|(?:update|add|prepare)\b.{0,30}(?:change ?log|release ?notes|lock ?file)"
    r"|(?:address|apply|fix)\b.{0,30}(?:review (?:feedback|comments|findings)|pr feedback))|^(?:docs"
    r"|style)(?:\(.*\))?: "
)
_REPORTS_CHANGE = re.compile(
    r"^(?:(?:I|We)(?:'ve| have)? )?(?i:\w{2,}ed|made|built|set|split|wrote|rewrote|put)\b|\b(?:now|no longer)\b"
    r"|\b(?:has|have) been \w+ed\b|(?:追加|変更|作成|修正|削除|更新|実装|統一|ように)しました|现在|已"
)
_DOCUMENTS = re.compile(r"(?i)\b(?:readme|change ?log|release ?notes|documentation|docs)\b")
_LOOKS = re.compile(
    r"(?i)\b(?:colou?rs?|logos?|icons?|badges?|spacing|padding|alignment|fonts?|wording|labels|layout|visibility"
    r"|highlight|styling|home ?page)\b"
)
_INTERFACE_FILES = (".tsx", ".jsx", ".vue", ".svelte", ".html", ".css", ".scss", ".svg", ".png")
_FEW_SCREENS = 3
_SHORT_MESSAGE = 300  # characters
# A plan's heading may name only the kind of exercise. The commit's subject then says what came of it.
_NAMES_NO_CHANGE = re.compile(r"(?i)\b(?:assessment|analysis|audit|review|improvements)\b")


@dataclass
class WorkUnit:
    """Work up to a commit or the end of a turn."""

    request: str = ""
    plan: plans.Plan | None = None
    answer: str = ""
    edits: list[Event] = field(default_factory=list)
    fixes: list[Failure] = field(default_factory=list)  # of failures that were there before its edits
    unfixed: bool = False  # What failed before its edits still fails after them.
    commit: shell.MadeCommit | None = None
    has_acted: bool = False  # It edited a file, or ran a command other than git that does something.
    is_go_ahead: bool = False  # Its prompt was no more than a "yes".
    was_noted: bool = False  # An earlier batch has written it up, and this one only commits it.
    end: int = -1  # The index of the last event that gave it anything to tell.

    @property
    def files(self) -> list[str]:
        edited = (path for event in self.edits for path in event.paths)
        return list(dict.fromkeys([*(path for fix in self.fixes for path in fix.files), *edited]))

    @property
    def subject(self) -> str:
        return subject_of(self.commit) if self.commit else ""

    @property
    def account(self) -> str:
        """What the agent said of it, less what is still to do."""
        return open_work.without_next_steps(self.answer)

    @property
    def reasons(self) -> str:
        """The body of its commit's message, or else the reasons in its plan."""
        if self.commit and self.commit.body:
            return self.commit.body
        return self.plan.reasons if self.plan else ""

    def is_work(self) -> bool:
        """Return True if it changed something, and neither stopped halfway nor came to nothing."""
        if self.commit or (self.fixes and self.answer):
            return True
        return bool(self.edits and self.answer) and not (self.unfixed or prose.gave_up(self.answer))

    def is_about_a_failed_fix(self) -> bool:
        return causes.is_still_broken(self.request) or bool(self.plan and causes.is_still_broken(self.plan.reasons))

    def title(self) -> str:
        """Return the title of its note, or nothing if it gets none."""
        if not self.is_work():
            return ""
        heading = self.plan.heading if self.plan else ""
        cause = causes.stated(self.account)[0]
        if self.subject and _NAMES_NO_CHANGE.search(heading):
            heading = ""
        title = heading or (self.subject if self.commit and self.commit.body else cause or self.subject)
        if not title:
            return prose.as_title("".join(prose.statements(self.account)[:1])) if self.fixes else ""
        return "" if self._is_minor(title) and title != cause and not self.fixes else title

    def _is_minor(self, title: str) -> bool:
        """Return True for housekeeping, and for what a look at the product or its documents would show."""
        code = [path for path in self.files if not is_prose(path)]
        screens = [path for path in code if path.endswith(_INTERFACE_FILES)]
        if _ROUTINE.match(title) or (not code and _DOCUMENTS.search(title)) or (screens and _LOOKS.search(title)):
            return True
        message = self.commit.body if self.commit else ""
        if decisions.is_choice(title, message):
            return False
        if not (code or self.plan) and 0 < len(message) < _SHORT_MESSAGE:  # A note would only repeat git's log.
            return True
        is_small = title.startswith("chore") or (screens == code and 0 < len(screens) <= _FEW_SCREENS)
        return is_small and prose.kind_of_work(title) != "bugfix"

    def outcome(self) -> str:
        """Return one line on what it got done, for the session's summary, or nothing if it does not say."""
        heading = self.plan.heading if self.plan else ""
        return self.title() or heading or self.subject or prose.as_title(self.reported_change())

    def alteration(self) -> str:
        """Return one line on what it changed, for the note of earlier work, or nothing if it was housekeeping."""
        lines = (self.title(), self.subject, self.reported_change())
        return next((line for line in lines if line and not _ROUTINE.match(line)), "")

    def accounts(self) -> list[str]:
        """Return the texts that say what it did. A question about some work is not that work."""
        if not (self.has_acted or self.commit) or not (self.answer or self.commit) or prose.gave_up(self.answer):
            return []
        done = [sentence for sentence in prose.statements(self.account)[:6] if not re.search(r"\bnot\b|n't", sentence)]
        return [self.plan.heading if self.plan else "", self.subject, self.request[:200], *done]

    def reported_change(self) -> str:
        """Return the first sentence in which its answer says what was changed."""
        said = filter(_REPORTS_CHANGE.search, prose.statements(self.account)[:3])
        return prose.capitalized(next(said, ""))


def subject_of(commit: shell.MadeCommit) -> str:
    """Return a commit's subject without the emoji that some put first."""
    return re.sub(r"^(?::\w+:|[^\w\x00-\x7f]|\s)+", "", commit.subject)


def divide(batch: Batch, runs: list[Failure]) -> list[WorkUnit]:
    """Return the units of work in a batch that have something to tell which is not yet written up."""
    units = [WorkUnit()]
    for at, event in enumerate(batch.events):
        current = units[-1]
        if event.kind == kinds.PROMPT:
            units.append(_prompted(current, event))
        elif plan := plans.approved_in(event):
            current.plan = plan
        elif event.kind == kinds.ANSWER:
            if len(units) > 1 and units[-2].commit and not units[-2].answer and not current.edits:
                current = units[-2]  # The answer tells of the work that was just committed.
            current.answer = event.text
            current.end = at
            units.append(WorkUnit(current.request, None if current.edits else current.plan))
        elif event.action == kinds.EDIT and event.paths and not event.failed:
            current.edits.append(event)
            current.has_acted = True
            current.end = at
        elif event.kind == kinds.TOOL:
            current.has_acted |= not event.failed and shell.acts(event) and not shell.is_git(event)
            if paths := [path for path in action_lines.changed_paths(event) if not shell.removes(event, path)]:
                current.edits.append(event.replace(paths=paths))
                current.end = at
            if shell.discards(event):
                _discard_edits(units, event)
            _note_runs(current, runs, at, is_new=at >= batch.start)
            if commit := shell.commit(event):
                _note_commit(units, event, commit, at, batch.start)
                units.append(WorkUnit(current.request))
    return [unit for unit in units if unit.end >= batch.start]


def _prompted(current: WorkUnit, prompt: Event) -> WorkUnit:
    """Return the unit that a prompt starts. A "yes" or a "go on" carries on with the request and the plan before it."""
    is_go_ahead = prose.is_assent(prompt.text)
    if not (current.request and (is_go_ahead or tokens(prompt.text) <= 3)):
        return WorkUnit(prompt.text, plans.approved_in(prompt), is_go_ahead=is_go_ahead)
    carried = WorkUnit(current.request, current.plan, edits=current.edits, is_go_ahead=is_go_ahead)
    current.plan, current.edits = None, []  # It was interrupted, if it has either.
    return carried


def _discard_edits(units: list[WorkUnit], command: Event) -> None:
    """Forget the uncommitted edits of the files that a command such as `git restore` names."""
    for unit in units:
        if not unit.commit:
            unit.edits = [edit for edit in unit.edits if edit.paths[0] not in command.text]


def _note_runs(unit: WorkUnit, runs: list[Failure], at: int, *, is_new: bool) -> None:
    """Record in the unit whether the command at `at` showed its edits to fix a failure, or not to."""
    for run in runs:
        if not run.files or run.after_edit:
            continue
        if run.passed_at == at:
            unit.end = at
            if is_new:
                unit.fixes.append(run)
        elif run.at == at and not run.passed:
            unit.unfixed = True


def _note_commit(units: list[WorkUnit], event: Event, commit: shell.MadeCommit, at: int, start: int) -> None:
    """Give a commit to its unit. One in a turn of its own belongs to earlier edits, which may have a note already."""
    current = owner = units[-1]
    if all(is_prose(path) for path in current.files) and not (current.plan and current.edits):  # such as a changelog
        owner = _best_uncommitted(units, event) or current
    owner.was_noted = owner is not current and owner.end < start and bool(owner.title())
    owner.end = at
    if owner is not current:
        current.edits = []
    owner.commit = commit


def _best_uncommitted(units: list[WorkUnit], commit: Event) -> WorkUnit | None:
    """Return the uncommitted unit that shares most terms with a commit. Only the latest one need share none."""
    edited = [unit for unit in units[:-1] if unit.edits]
    candidates = []
    for unit in reversed(edited):
        shared = shell.shared_terms(commit, f"{unit.request[:1500]} {unit.answer[:1500]} {' '.join(unit.files)}")
        if not unit.commit and (shared or unit is edited[-1]):
            candidates.append((shared, unit))
    if not candidates:
        return None
    return max(candidates, key=lambda candidate: candidate[0])[1]
