"""`thts report` on a million rounds."""

import csv
import itertools
import random
import tempfile
from pathlib import Path

from benchmarks.common import measured
from thts_lab.results import COLUMNS, MANIFEST_FILE, ROUNDS_FILE, Manifest

FAMILIES, SIZES, PLANNERS, SEEDS, ROUNDS = 4, 25, 10, 10, 100


def write_results(folder):
    problems = [
        {"name": f"family-{family}:{size}", "family": f"family-{family}", "size": size}
        for family in range(FAMILIES)
        for size in range(1, SIZES + 1)
    ]
    planners = [f"planner-{number}" for number in range(PLANNERS)]
    manifest = Manifest(
        title="A million rounds",
        baseline=planners[0],
        rounds=ROUNDS,
        seeds=range(SEEDS),
        problems=problems,
        planners=[{"name": name, "settings": {"algorithm": "auto"}} for name in planners],
        published=[
            {"problem": problem["name"], "planner": name, "goals": 24, "rounds": 30}
            for problem, name in itertools.product(problems, planners)
        ],
    )
    (folder / MANIFEST_FILE).write_text(manifest.model_dump_json())
    draw = random.Random(0).random
    rounds = itertools.product(range(SEEDS), range(1, ROUNDS + 1), problems, planners)
    with (folder / ROUNDS_FILE).open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(COLUMNS)
        for seed, number, problem, planner in rounds:
            ending = "goal" if draw() < 0.8 else "dead end"
            steps = int(problem["size"] * (3 + draw()))
            figures = float(steps), steps, steps * draw(), "", steps * 317, steps * 1000
            identity = problem["name"], planner, seed, number
            writer.writerow([*identity, int(ending == "goal"), ending, *figures, "", "0f" * 8])


def figures():
    with tempfile.TemporaryDirectory() as folder:
        write_results(Path(folder))
        seconds, megabytes, _ = measured("report", folder)
    figure = f"{seconds:.1f} s, {megabytes:.0f} MB"
    yield "thts report on a million rounds, every file", figure, "30 s, 2 GB"
