"""What only a real process shows: its imports, its streams, and Ctrl-C."""

import json
import os
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pytest

CHECKOUT = Path(__file__).parents[2]
PATIENCE = 300  # seconds; only so that a hang ends


@contextmanager
def started(line, **variables):
    with subprocess.Popen(
        [sys.executable, "-u", "-m", "thts_lab", *line.split()],
        env=os.environ | {"PYTHONPATH": str(CHECKOUT)} | variables,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        # A shell makes its background jobs ignore Ctrl-C, and their children inherit that.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def finished(line, **variables):
    with started(line, **variables) as process:
        out, err = process.communicate(timeout=PATIENCE)
    return process.returncode, out, err


def output_and_imports(line):
    status, out, err = finished(line, PYTHONPROFILEIMPORTTIME="1")
    assert status == 0, err
    return out, {row.rpartition("|")[2].strip().partition(".")[0] for row in err.splitlines()}


@pytest.mark.parametrize("line", ["--help", "plan --help", "generate cosanostra:2"])
def test_help_and_generate_import_neither_numba_nor_torch(line):
    out, imports = output_and_imports(line)
    assert out
    assert "typer" in imports
    assert not imports & {"numba", "torch"}


def test_planning_with_a_checkpoint_never_imports_torch(folder):
    line = "plan cosanostra:8 --policy pizza.safetensors --trials 20 --json"
    out, imports = output_and_imports(line)
    assert json.loads(out)["mean_cost"] == 28
    assert "safetensors" in imports
    assert "torch" not in imports


def test_bad_input_exits_2_with_one_line(folder):
    status, out, err = finished("plan cosanostra:1 --policy domain.pddl")
    assert (status, out) == (2, "")
    assert err == "Error: domain.pddl is damaged, or is not an ASNet checkpoint.\n"


def test_training_repeats_exactly_in_another_process(command, folder):
    line = "train exploding-blocks:3-4 --seed 1 --set max_epochs=2 --set steps_per_epoch=3 --out"
    assert command(f"{line} here").status == 0
    assert finished(f"{line} there", PYTHONHASHSEED="1")[0] == 0
    assert (folder / "here").read_bytes() == (folder / "there").read_bytes()


@pytest.mark.parametrize(
    ("line", "stream", "sign_of_work"),
    [
        (
            "plan cosanostra:30 --policy pizza.safetensors --trials 9 --rounds 9999 --trace",
            "stdout",
            "step 2",
        ),
        (
            "train cosanostra:1-3 --out pizza.safetensors --set steps_per_epoch=1000000",
            "stderr",
            "Training",
        ),
    ],
    ids=["plan", "train"],
)
def test_ctrl_c_ends_the_process_and_changes_no_file(folder, line, stream, sign_of_work):
    before = {path: path.read_bytes() for path in folder.iterdir()}
    with started(line) as process:
        seen = b""
        while sign_of_work.encode() not in seen:
            chunk = os.read(getattr(process, stream).fileno(), 4096)
            assert chunk, seen
            seen += chunk
        process.send_signal(signal.SIGINT)
        _, err = process.communicate(timeout=PATIENCE)
    assert process.returncode == -signal.SIGINT
    assert "Interrupted." in err.splitlines()[-1]
    assert "Traceback" not in err
    assert {path: path.read_bytes() for path in folder.iterdir()} == before


def test_ctrl_c_after_an_epoch_leaves_the_best_network_and_the_log(command, folder):
    with started("train exploding-blocks:3-4 --out new --seconds 200") as process:
        while "is kept in new" not in (line := process.stderr.readline()):
            assert line
        process.send_signal(signal.SIGINT)
        process.communicate(timeout=PATIENCE)
    assert command("plan exploding-blocks:3 --policy new --trials 9").status == 0
    assert (folder / "new.csv").read_text().startswith("epoch,seconds,")
    assert not list(folder.glob(".*draft"))
