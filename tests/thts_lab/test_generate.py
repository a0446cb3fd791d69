import pytest

import envs
import thts


@pytest.mark.parametrize("name", envs.NAMES)
def test_generated_text_is_the_bundled_problem(command, name):
    status, out, err = command(f"generate {name}:3 --seed 4")
    assert (status, err) == (0, "")
    assert thts.loads(out).problem == envs.load(f"{name}:3", seed=4).problem


def test_a_range_is_one_file_with_several_problems(command, folder):
    (folder / "all.pddl").write_text(command("generate cosanostra:1-3").out)
    assert command("solve all.pddl --problem cosanostra-3 --json").json()["value"] == 13


def test_the_domain_can_be_left_out(command):
    assert command("generate tireworld:2 --problem-only").out == envs.problem_text("tireworld", 2)


def test_the_seed_of_generate_is_the_problem_seed_of_solve(command, folder):
    (folder / "blocks.pddl").write_text(command("generate exploding-blocks:4 --seed 3").out)
    from_file = command("solve blocks.pddl --json").json()
    bundled = command("solve exploding-blocks:4 --problem-seed 3 --json").json()
    assert (bundled["problem"], bundled["value"]) == (from_file["problem"], from_file["value"])
