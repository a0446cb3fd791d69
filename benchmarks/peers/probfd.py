"""Running probfd on a task. PROBFD names the folder of its programs."""

import os
import re
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from functools import partial
from pathlib import Path

from benchmarks.common import timed
from benchmarks.peers.peer_ppddl import Writer


def write(task, folder):
    """Gives the two files, in the form that probfd reads."""
    writer, files = Writer(task), [folder / "domain", folder / "problem"]
    files[0].write_text(writer.domain_text())
    files[1].write_text(writer.problem_text())
    return files


def translate(files, timeout=None):
    """Leaves `output.sas` beside the files, and gives what the translator printed."""
    program = Path(os.environ["PROBFD"]).resolve() / "translate/translate.py"
    line = [sys.executable, program, *files, "--give-up-cost=500"]
    options = {"cwd": files[0].parent, "stderr": subprocess.DEVNULL, "timeout": timeout}
    return subprocess.check_output(line, text=True, **options)


@contextmanager
def translated(task):
    """Gives the translator's seconds, and a function from a search's setting to what it prints."""
    with tempfile.TemporaryDirectory() as name:
        seconds, _ = timed(partial(translate, write(task, Path(name))))
        yield seconds, partial(_search, Path(name))


def _search(folder, setting, timeout):
    line = [Path(os.environ["PROBFD"]).resolve() / "probfd", "--search", setting]
    with (folder / "output.sas").open() as task:
        try:
            return subprocess.run(
                line, stdin=task, cwd=folder, capture_output=True, text=True, timeout=timeout
            ).stdout
        except subprocess.TimeoutExpired:
            return ""


def number_after(label, output):
    found = re.search(re.escape(label) + r": \[?([\d.]+(e-\d+)?)", output)
    return float(found[1]) if found else None
