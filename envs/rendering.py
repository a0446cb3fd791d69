"""A state as text or as a picture."""

from __future__ import annotations

from functools import cache
from typing import Any

import numpy as np
from PIL.Image import Image

import thts
from envs.domains import FAMILIES
from envs.pictures.canvas import Canvas
from envs.pictures.scene import Scene
from thts.errors import checked_name
from thts.ppddl import read_text
from thts.ppddl.lifted import Domain

METADATA: dict[str, Any] = {"render_modes": ["ansi", "rgb_array"], "render_fps": 3}


def checked_mode(mode: str | None) -> str | None:
    return None if mode is None else checked_name("render mode", mode, METADATA["render_modes"])


def render(state: thts.State, mode: str | None) -> Any:
    if mode is None:
        return None
    return text(state) if mode == "ansi" else np.array(picture(state))


def text(state: thts.State) -> str:
    """The true fluent atoms, a line for each predicate."""
    lines: dict[str, list[str]] = {}
    for atom in state.task.atoms(state, static=False):
        lines.setdefault(atom.strip("()").split()[0], []).append(atom)
    return "".join(f"{' '.join(atoms)}\n" for atoms in lines.values())


def picture(state: thts.State, caption: str = "") -> Image:
    """A drawing, where a bundled domain has one that fits, and otherwise the text."""
    domain, canvas = state.task.problem.domain, Canvas()
    family = next((f for f in FAMILIES.values() if f.domain_name == domain.name), None)
    fits = family is not None and _arities(_read(family.domain)) == _arities(domain)
    if not (fits and family and family.draw and family.draw(Scene(state), canvas)):
        canvas.page(text(state))
    return canvas.finished(caption)


@cache
def _read(domain: str) -> Domain:
    return read_text(domain).domain()


def _arities(domain: Domain) -> dict[str, int]:
    return {name: len(parameters) for name, parameters in domain.predicates.items()}
