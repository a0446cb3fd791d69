"""Stable hashes. Changing one outdates every results folder, or changes its random numbers."""

import hashlib
import json
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any

_ROOT = Path(__file__).parents[2]
_PACKAGES = ("thts", "asnets", "envs", "thts_lab")
_ONLY_READS_ROWS = "thts_lab/reports/"


def digest(*parts: Any) -> str:
    """Of anything that JSON can hold, and of bytes."""
    text = json.dumps(parts, sort_keys=True, default=lambda data: hashlib.sha256(data).hexdigest())
    return hashlib.sha256(text.encode()).hexdigest()


def fingerprint(*parts: Any) -> str:
    """It starts with a letter, so that no spreadsheet takes it for a number."""
    return f"k{digest(own_version(), *parts)[:16]}"


def seeds_of(seed: int, problem: str, round_number: int) -> tuple[int, int]:
    """The planner's and the environment's."""
    digits = digest(seed, problem, round_number)
    return int(digits[:15], 16), int(digits[15:30], 16)


@cache
def own_version() -> str:
    """The version number, and a hash of the source as this process first read it."""
    return f"{version_of('thts')}+{source_digest()[:12]}"


def source_digest(root: Path = _ROOT) -> str:
    """It is the same wherever thts is installed, and whatever the line endings."""
    paths = (path for package in _PACKAGES for path in (root / package).rglob("*.py"))
    return digest(
        {
            name: path.read_bytes().replace(b"\r\n", b"\n")
            for path in paths
            # Editors keep locks and backups under names that Python cannot import.
            if all(part.isidentifier() for part in path.relative_to(root).with_suffix("").parts)
            and not (name := path.relative_to(root).as_posix()).startswith(_ONLY_READS_ROWS)
        }
    )


def is_own_version(version: str) -> bool:
    """Whether the source on disk is that version now."""
    return own_version.__wrapped__() == version


@cache
def version_of(package: str) -> str:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return "not installed"
