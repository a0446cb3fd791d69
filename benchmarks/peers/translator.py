"""Loading and grounding IPPC 2008, beside probfd's translator."""

import os
import re
import subprocess
import tempfile
import warnings
from collections import defaultdict
from functools import partial
from pathlib import Path
from statistics import geometric_mean

import thts
from benchmarks.common import ippc, ippc_files, ippc_problems, timed
from benchmarks.peers.peer_ppddl import TooManyOutcomesError
from benchmarks.peers.probfd import translate, write
from thts.ppddl import PPDDLWarning

SECONDS = 3  # a translation that takes longer counts as this


def figures():
    if not os.environ.get("PROBFD"):
        yield "skipped", "PROBFD is not set", ""
        return
    warnings.simplefilter("ignore", PPDDLWarning)
    ippc("blocksworld", 1)  # imports are timed on neither side
    ratios, left_out, cut_short = defaultdict(list), defaultdict(int), 0
    for domain, number in ippc_problems():
        try:
            files = ippc_files(domain, number)
            ours, task = timed(partial(thts.load, *files, unit_costs=True))
            theirs = _translator_seconds(task)
        except (thts.InputError, subprocess.CalledProcessError, TooManyOutcomesError):
            left_out[domain] += 1
        else:
            ratios[domain].append(theirs / ours)
            cut_short += theirs == SECONDS
    for domain, found in ratios.items():
        spread = f"{min(found):.1f}x to {max(found):.1f}x"
        yield f"{domain}, {len(found)} problems", f"{geometric_mean(found):.1f}x ({spread})", ""
    every = [ratio for found in ratios.values() for ratio in found]
    yield f"geometric mean of {len(every)}", f"{geometric_mean(every):.1f}x", "5x"
    yield f"translations stopped at {SECONDS} s", cut_short, ""
    yield "left out, as one side cannot read them", dict(left_out), ""


def _translator_seconds(task):
    """By its own clock, which starts after its imports."""
    with tempfile.TemporaryDirectory() as folder:
        try:
            output = translate(write(task, Path(folder)), timeout=SECONDS + 0.2)
        except subprocess.TimeoutExpired:
            return SECONDS
    return min(SECONDS, float(re.search(r"Done! \[.* ([\d.]+)s wall-clock", output)[1]))
