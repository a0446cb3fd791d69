"""`thts plan --gif`: one round, a frame for each step."""

import io
import random
from collections.abc import Iterator, Sequence
from pathlib import Path

import thts
from envs.rendering import METADATA, picture
from thts.adversary import Nature
from thts_lab.interrupts import write_result

FRAME_LIMIT = 300  # a longer round shows evenly spaced steps
_PAUSE = 1500  # milliseconds, on the first frame and the last


def write_gif(
    path: Path, nature: Nature, seed: int, actions: Sequence[thts.Action], ending: str
) -> None:
    """With a nature and a seed like those of `thts.play`, the actions meet the same outcomes."""
    steps = list(_replay(nature, seed, actions))
    steps[-1] = steps[-1][0], f"{steps[-1][1]}: {ending}"
    if len(steps) > FRAME_LIMIT:
        steps = [steps[n * len(actions) // (FRAME_LIMIT - 1)] for n in range(FRAME_LIMIT)]
    first, *others = (picture(state, caption).quantize(64) for state, caption in steps)
    durations = [1000 // METADATA["render_fps"]] * len(steps)
    durations[0] = durations[-1] = _PAUSE
    content = io.BytesIO()
    timing = durations if others else _PAUSE
    first.save(content, "GIF", save_all=True, append_images=others, duration=timing, loop=0)
    write_result(path, content.getvalue())


def _replay(
    nature: Nature, seed: int, actions: Sequence[thts.Action]
) -> Iterator[tuple[thts.State, str]]:
    rng = random.Random(seed)
    state = nature.sample_initial(rng)
    yield state, state.task.name
    for number, action in enumerate(actions, 1):
        state, _ = nature.sample(state, action, rng)
        yield state, f"{number}. {action}"
