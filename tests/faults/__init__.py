"""Small inputs, each of which shows a kind of fault. Its first line has the right result."""

from pathlib import Path

import thts


def load(*names):
    return thts.load(*(Path(__file__).with_name(f"{name}.pddl") for name in names))
