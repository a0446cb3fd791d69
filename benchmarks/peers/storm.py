"""`solve` beside Storm on interval models. STORM_PYTHON names a Python that has stormpy."""

import json
import os
import subprocess
import tempfile
from functools import partial
from pathlib import Path

import envs
import thts
from benchmarks.common import exploding, timed
from benchmarks.peers.storm_models import grid, translated

MARGIN = 0.05
CHANCE, STEPS = 'Pmax=? [F "goal"]', 'R{"steps"}min=? [F "goal"]'


def _widened(load, *arguments):
    task = load(*arguments).replace(widen=MARGIN)
    return task, translated(task)


def _bundled(name, sizes, formula, nature="worst"):
    return [(partial(_widened, envs.load, f"{name}:{n}"), formula, nature) for n in sizes]


MODELS = [
    *((partial(_widened, exploding, number), CHANCE, "worst") for number in (1, 2)),
    *_bundled("exploding-blocks", (3, 4, 5), CHANCE),
    *_bundled("exploding-blocks", (4, 5), CHANCE, "best"),
    *_bundled("rivers", (9, 30), CHANCE),
    *_bundled("tireworld", (2, 3, 4), STEPS),
    *_bundled("cosanostra", (4, 7), STEPS),
    *_bundled("slippery-blocks", (4, 6, 7), STEPS),
    *_bundled("slippery-blocks", (6,), STEPS, "best"),
    *((partial(grid, size, True), CHANCE, "worst") for size in (10, 30, 100)),
    (partial(grid, 30, True), CHANCE, "best"),
    *((partial(grid, size, False), STEPS, "worst") for size in (10, 30, 100, 200)),
]


def figures():
    if not os.environ.get("STORM_PYTHON"):
        yield "skipped", "STORM_PYTHON is not set", ""
        return
    thts.solve(envs.load("rivers:1"))  # loads the compiled code
    gaps, ratios = [], []
    for build, formula, nature in MODELS:
        task, program = build()
        theirs, their_seconds, states = run_storm(program, formula, nature)
        seconds, solution = timed(partial(thts.solve, task, nature=nature))
        ours = solution.goal_probability if formula == CHANCE else solution.value
        gaps.append(abs(ours - theirs) / max(1, abs(theirs)) if solution.optimal else 1.0)
        ratios += [their_seconds / seconds] * (their_seconds > 1)
        what = f"{task.name}, {nature} {'chance' if formula == CHANCE else 'steps'}"
        times = f"{seconds:.3f} s against {their_seconds:.3f} s for {states:,} states"
        yield what, f"{ours:.9g} against {theirs:.9g}; {times}: {their_seconds / seconds:.1f}x", ""
    yield f"largest difference on {len(gaps)} models", f"{max(gaps):.1e}", "1e-6"
    yield (
        f"least speed-up on the {len(ratios)} that take Storm over 1 s",
        f"{min(ratios):.1f}x",
        "2x",
    )


def run_storm(program, formula, nature):
    """Its value, its seconds building and checking, and its states."""
    with tempfile.TemporaryDirectory() as folder:
        (path := Path(folder, "model.prism")).write_text(program)
        script = Path(__file__).with_name("storm_check.py")
        line = [os.environ["STORM_PYTHON"], "-I", script, path, formula, nature]
        output = subprocess.run(line, stdout=subprocess.PIPE, text=True, check=True).stdout
    return json.loads(output.splitlines()[-1])
