"""A config with a character that only looks right is refused by that character's name."""

import pytest


@pytest.mark.parametrize("name", ["train --config", "experiment"])
@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("seed =\u00a01", "no-break space"),
        ("seed\u200b = 1", "zero width space"),
        ("problems = [\u201ctireworld:1\u201d]", "left double quotation mark"),
        ("seed = \u22121", "minus sign"),
        ("seed =", "Invalid value"),
    ],
)
def test_the_message_names_the_line_and_the_cause(command, folder, name, line, cause):
    (folder / "pasted.toml").write_bytes(f"# Caf\u00e9\r\n{line}\r\n".encode())
    status, _, err = command(f"{name} pasted.toml --out new")
    assert (status, "line 2" in err, cause in err) == (2, True, True)
