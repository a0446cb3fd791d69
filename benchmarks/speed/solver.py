"""The exact solver on problems with known values."""

import csv

import thts
from benchmarks.common import FOLDER, ippc, timed
from tests import faults
from tests.oracles.maps import lake


def figures():
    rows = list(csv.DictReader((FOLDER / "reference.csv").read_text().splitlines()))
    right, total = 0, 0
    for row in rows:
        files = [FOLDER / row[key] for key in ("domain", "problem") if row[key]]
        task = thts.load(*files, problem=row["name"] or None, unit_costs=True)
        seconds, solution = timed(lambda task=task: thts.solve(task, dead_end_penalty=500))
        right += solution.optimal and abs(solution.value - float(row["value"])) < 1e-4
        total += seconds
    yield "reference.csv, proved and equal", f"{right} of {len(rows)} in {total:.1f} s", "all"
    solution = thts.solve(ippc("zenotravel", 1, unit_costs=False))
    figure = f"cost {solution.value:g} in {solution.steps:g} steps"
    yield "Zenotravel p01 at its own costs", figure, "cost 500 in 60 steps"
    cycles = {
        "ladder-30": faults.load("ladder-30"),
        "maintenance 5": faults.load("maintenance", "maintenance-5"),
        "a slippery grid of 64 by 64": lake(64),
    }
    for name, task in cycles.items():
        seconds, solution = timed(lambda task=task: thts.solve(task))
        yield name, f"{solution} in {seconds:.3f} s", "proved in 1 s"
