"""The PPDDL reader: text in, the checked model of `thts.ppddl.lifted` out."""

from thts.ppddl.definitions import Definitions, read_files, read_text
from thts.ppddl.from_python.fragments import make_problem, read_atoms
from thts.ppddl.source import PPDDLError, PPDDLWarning

__all__ = [
    "Definitions",
    "PPDDLError",
    "PPDDLWarning",
    "make_problem",
    "read_atoms",
    "read_files",
    "read_text",
]
