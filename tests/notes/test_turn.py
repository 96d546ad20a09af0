from hypothesis import given
from hypothesis import strategies as st

from dotmem.notes import actions
from dotmem.notes.actions import FAILED, PIPED, STARTED, SUCCEEDED, Commit, Edit, Run
from dotmem.notes.turn import Part, turns

words = st.text("ab `'-[]é", min_size=1).map(str.strip).filter(lambda text: text and "``" not in text)
paths = st.lists(st.text("ab ./", min_size=1), min_size=1, max_size=3).map(tuple)
lines = st.lists(words, max_size=3).map("\n".join)
commits = st.builds(Commit, st.sampled_from(["", "0010115"]), words, lines)
outcomes = st.sampled_from([SUCCEEDED, FAILED, PIPED, STARTED])
runs = st.builds(Run, lines.filter(bool), outcomes, lines, st.just(()) | paths, st.none() | commits)


@given(st.lists(runs | st.builds(Edit, paths), max_size=4))
def test_actions_are_read_as_they_were_stored(done):
    assert actions.parse(actions.render(done)) == done


def test_actions_that_an_earlier_release_stored_are_read():
    stored = "- Changed `a.py`, `b.py`\n\n_[Forgotten.]_\n\n- Succeeded: `git commit`\n  [main 0010115] Fix\n  Why."
    assert actions.parse(stored) == [Edit(("a.py", "b.py")), Run("git commit", commit=Commit("0010115", "Fix", "Why."))]


def test_a_turn_holds_a_prompts_pieces_and_what_was_typed_meanwhile():
    said = [
        ("other", "pasted", 1),
        ("person", "", 1),
        ("agent", "", 2),
        ("person", "meanwhile", 3),
        ("agent", "", 4),
        ("person", "", 4),
        ("person", "", 9),
        ("agent", "", 10),
        ("agent", "actions", 11),
    ]
    found = turns(Part(str(at), who, str(time), "- Changed `a.py`", role) for at, (who, role, time) in enumerate(said))
    assert [[part.id for part in turn.parts] for turn in found] == [list("01234"), ["5"], list("678")]
    assert [(turn.request.id, turn.answer and turn.answer.id) for turn in found] == [
        ("1", "4"),
        ("5", None),
        ("6", None),
    ]
    assert [turn.files for turn in found] == [[], [], ["a.py"]]
