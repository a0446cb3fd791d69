"""Deeply nested TOML and JSON get a message, wherever they are read."""

import numpy as np
import pytest
import safetensors.numpy

SHAPES = {
    "lists": lambda depth: "seed = " + "[" * depth + "]" * depth,
    "tables": lambda depth: "seed = " + "{a = " * depth + "1" + "}" * depth,
    "keys": lambda depth: "planners." + "a." * depth + "a = 1",
    "header": lambda depth: "[policies." + "a." * depth + "a]",
}


@pytest.mark.parametrize("depth", [100, 2000])
@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize(
    "line", ["train --config deep.toml", "experiment deep.toml", "experiment job.toml"]
)
def test_a_config_is_refused(command, folder, line, shape, depth):
    (folder / "deep.toml").write_text(SHAPES[shape](depth))
    (folder / "job.toml").write_text(
        'problems = "cosanostra:1"\npolicies.net = "deep.toml"\nplanners.a.policy = "net"'
    )
    status, _, err = command(f"{line} --out new")
    assert (status, "deep.toml has tables or lists nested" in err) == (2, True)


def test_a_checkpoint_is_refused(command):
    header = {"asnet": "[" * 100_000 + "]" * 100_000}
    safetensors.numpy.save_file({"weight": np.zeros(1)}, "deep", header)
    status, _, err = command("plan cosanostra:1 --policy deep")
    assert (status, "damaged" in err) == (2, True)


@pytest.mark.parametrize("depth", [150, 100_000])
def test_a_results_folder_is_read_or_refused(command, folder, depth):
    (folder / "out").mkdir()
    (folder / "out/rounds.csv").write_text("")
    (folder / "out/experiment.json").write_text(
        '{"format": 1, "title": "", "rounds": 1, "seeds": [0], '
        '"problems": [{"name": "p", "family": "p", "size": 1}], '
        '"planners": [{"name": "a", "settings": {}}], "more": '
        + '{"a": ' * depth
        + "1"
        + "}" * depth
        + "}"
    )
    status, _, err = command("report out --json")
    assert status == 0 or (status, "damaged" in err) == (2, True)
