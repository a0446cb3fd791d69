"""The command line: time to help and to the first decision, and memory."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.common import ROOT, ippc_files, measured, median_seconds, timed


def command(*arguments, **environment):
    line = [sys.executable, "-m", "thts_lab", *map(str, arguments)]
    return subprocess.run(
        line, cwd=ROOT, env=os.environ | environment, check=True, capture_output=True, text=True
    )


def figures():
    yield "thts --help", f"{median_seconds(lambda: command('--help'), 9):.2f} s", "0.3 s"
    with tempfile.TemporaryDirectory() as folder:
        policy = Path(folder) / "blocks.safetensors"
        command("train", "exploding-blocks:4-6", "--out", policy)
        guided = ["--policy", policy]
        first = ["plan", *ippc_files("ex-blocksworld", 8), "--trials=1", "--step-limit=1", *guided]
        seconds, done = timed(lambda: command(*first, THTS_CACHE=folder))
        said = "says why" if "Compiling" in done.stderr else "is silent"
        yield "first guided decision, nothing cached", f"{seconds:.1f} s, and {said}", "45 s"
        seconds = median_seconds(lambda: command(*first, THTS_CACHE=folder), 9)
        yield "first guided decision, cached, to the process's end", f"{seconds:.2f} s", "1.5 s"
        imports = command(*first, THTS_CACHE=folder, PYTHONPROFILEIMPORTTIME="1").stderr
        yield "torch", "imported" if "| torch\n" in imports else "not imported", "not imported"

        for label, extra in {
            "auto": [],
            "auto with a prior": guided,
            "uct-star": ["--algorithm=uct-star"],
        }.items():
            _, megabytes, _ = measured(
                *("plan", *ippc_files("ex-blocksworld", 15), *extra),
                *("--seconds=1", "--step-limit=40", "--rounds=2"),
            )
            yield f"plan on Exploding p15, 1 s a step, {label}", f"{megabytes:.0f} MB", "1 GB"
