import pytest
from PIL import Image

from thts_lab import animation


@pytest.mark.parametrize("seed", [0, 1])
def test_the_gif_shows_the_round_that_was_played(command, folder, monkeypatch, seed):
    drawn, picture = [], animation.picture
    monkeypatch.setattr(animation, "picture", lambda *frame: drawn.append(frame) or picture(*frame))
    report = command(f"plan tireworld:2 --trials 500 --seed {seed} --gif a.gif --json").json()
    with Image.open(folder / "a.gif") as gif:
        assert gif.n_frames == report["mean_steps"] + 1
    state, caption = drawn[-1]
    assert state.task.is_goal(state) and caption.endswith(": goal")


@pytest.mark.parametrize(("step_limit", "frames"), [(0, 1), (9, 4)])
def test_a_round_of_any_length_fits(command, folder, monkeypatch, step_limit, frames):
    monkeypatch.setattr(animation, "FRAME_LIMIT", 4)
    command(f"plan cosanostra:2 --trials 500 --rounds 2 --step-limit {step_limit} --gif a.gif")
    with Image.open(folder / "a.gif") as gif:
        assert gif.n_frames == frames


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("cosanostra:1-2 --gif a.gif", "draws one problem"),
        ("cosanostra:1 --gif nowhere/a.gif", "there is no folder"),
        ("domain.pddl p1.pddl --gif p1.pddl", "ends in .gif"),
    ],
)
def test_a_gif_that_cannot_be_made_is_refused_before_play(command, line, message):
    status, out, err = command(f"plan {line}")
    assert (status, out) == (2, "")
    assert message in err
