"""Real processes, killed and starved."""

import resource
import signal

from tests.thts_lab.experiments.support import (
    PATIENCE,
    experiment,
    has_ended,
    rows,
    stopped_player,
    timeless,
    wait_until,
    write_inputs,
)


def test_kills_and_a_full_disk_change_no_row(command, folder, expected, tmp_path_factory):
    write_inputs(folder)
    line, file = "config.toml --out out --workers", folder / "out/rounds.csv"
    scratch, counts = tmp_path_factory.mktemp("scratch"), [0]
    for number in (signal.SIGKILL, signal.SIGINT):
        stop = folder / f"stop-{number}"
        with experiment(f"{line} 1", STOP_FILE=str(stop), TMPDIR=str(scratch)) as process:
            player = stopped_player(stop, process)
            if number == signal.SIGKILL:
                status, _, err = command(f"experiment {line} 1")
                assert (status, err) == (2, "Error: Another thts experiment is writing to out.\n")
            process.send_signal(number)
            _, err = process.communicate(timeout=PATIENCE)
        assert "Traceback" not in err
        if number == signal.SIGINT:
            assert process.returncode == -signal.SIGINT
            assert err.endswith("Finished rounds are kept, and the same command resumes.\n")
        else:
            assert process.returncode == -number
        wait_until(lambda player=player: has_ended(player))
        assert not list(scratch.iterdir())
        counts.append(len(rows(file)))
    assert counts[0] < counts[1] < counts[2] < len(expected)

    room = file.stat().st_size + 100
    limit = resource.RLIMIT_FSIZE, (room, room)
    with experiment(f"{line} 1", before=lambda: resource.setrlimit(*limit)) as process:
        _, err = process.communicate(timeout=PATIENCE)
    assert process.returncode == 2
    assert err.endswith("Error: Cannot write out/rounds.csv: File too large.\n")
    before = file.read_text()
    assert not before.endswith("\n")

    assert command(f"experiment {line} 2").status == 0
    assert file.read_text().startswith(before.rpartition("\n")[0])
    assert timeless("out") == expected


FAULTS = """
import ctypes, os, signal
from pathlib import Path

def raises(state):
    raise ValueError("one\\nline")

def starves(state):
    raise MemoryError

def crashes(state):
    ctypes.string_at(0)

def killed(state):
    os.kill(os.getpid(), signal.SIGKILL)

def unlisted(state):
    return float(Path(__file__).with_name("p1.pddl").read_text())

def listed(state):
    assert os.environ["OMP_NUM_THREADS"] == os.environ["OPENBLAS_NUM_THREADS"] == "1"
    return float(Path("guess.txt").read_text())
"""


def test_a_failed_round_is_recorded_and_the_rest_go_on(command, folder):
    names = ["raises", "starves", "crashes", "killed", "unlisted", "listed"]
    (folder / "faults.py").write_text(FAULTS)
    (folder / "guess.txt").write_text("1")
    (folder / "config.toml").write_text(
        'rounds = 1\nproblems = "tireworld:1"\ndefaults = { trials = 99, needs = "*.txt" }\n'
        + "".join(f'planners.{name}.heuristic = "faults:{name}"\n' for name in names)
    )
    status, out, err = command("experiment config.toml --out out --workers 1")
    assert (status, "5 of them failed" in out) == (0, True)
    assert '"raises" failed on tireworld-1' in err
    found = rows("out/rounds.csv")
    endings = ["error", "out of memory", "error", "out of memory", "error", "goal"]
    assert [(row["planner"], row["ending"]) for row in found] == [*zip(names, endings, strict=True)]
    assert [row["goal"] for row in found] == list("000001")
    assert found[0]["message"] == "ValueError: one line (faults.py, line 6)"
    assert "Segmentation fault" in found[2]["message"]
    assert f"'{folder}/p1.pddl'" in found[4]["message"]
    assert '"needs"' in found[4]["message"]

    again = "experiment config.toml --out out --workers 1 --retry-failed --planner raises"
    assert "Played 1 round." in command(again, "--planner=l*").out
    assert rows("out/rounds.csv") == [*found[1:], found[0]]


def test_code_found_by_changing_the_import_path_is_refused(command, folder):
    (folder / "far").mkdir()
    (folder / "far" / "distant.py").write_text("def guess(state):\n    return 1\n")
    (folder / "near.py").write_text(
        f"import sys\nsys.path.insert(0, {str(folder / 'far')!r})\nfrom distant import guess\n"
    )
    (folder / "config.toml").write_text(
        'problems = "tireworld:1"\nplanners.mine.heuristic = "near.py:guess"\n'
    )
    status, _, err = command("experiment config.toml --out out")
    assert (status, "distant.py is imported by changing sys.path" in err) == (2, True)
