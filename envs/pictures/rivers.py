"""Rivers: the stretch around the traveller, with deep water darker."""

from __future__ import annotations

from itertools import pairwise

from envs.pictures.canvas import AMBER, BLUE, GREEN, GREY, INK, PALE, RED, Canvas
from envs.pictures.scene import Scene, stretch, those

_SHOWN = 8  # banks at a time


def draw(scene: Scene, canvas: Canvas) -> bool:
    banks, places = scene.objects, those(scene.true, "at")
    if len(places) != 1 or set(scene.true["river"]) != set(pairwise(banks)):
        return False
    here = places.pop()
    shown = stretch(banks, here, _SHOWN)
    canvas.fit(len(shown), 2)
    for column, bank in enumerate(shown):
        x = column + 0.5
        canvas.label((x, 0.15), bank, 0.18, GREEN if bank in those(scene.wanted, "at") else INK)
        if bank != shown[-1]:
            canvas.box((x + 0.5, 1.1), 0.4, 1.6, BLUE if (bank,) in scene.true["deep"] else PALE)
            canvas.box((x + 0.5, 1.55), 0.6, 0.14, GREY)
    canvas.disc((shown.index(here) + 0.5, 1), 0.3, AMBER if scene.true["alive"] else RED)
    return True
