"""Triangle Tireworld: the whole map, with the short way along the bottom."""

from __future__ import annotations

import re

from envs.pictures.canvas import BLUE, GREEN, GREY, INK, PALE, PAPER, RED, Canvas, Point
from envs.pictures.scene import Scene, those

_PLACE = re.compile(r"l-(\d{1,9})-(\d{1,9})")
_RISE = 0.6  # from one row to the next


def draw(scene: Scene, canvas: Canvas) -> bool:
    true, cars = scene.true, those(scene.true, "vehicle-at")
    points: dict[str, Point] = {}
    for place in sorted({place for road in true["road"] for place in road} | cars):
        if not (match := _PLACE.fullmatch(place)):
            return False
        row, column = int(match[1]), int(match[2])
        points[place] = column + row / 2 - 1, _RISE * row - 0.2
    if not points:
        return False
    canvas.fit(max(x for x, _ in points.values()) + 0.5, max(y for _, y in points.values()) + 0.4)
    for here, there in true["road"]:
        canvas.line(points[here], points[there], 0.07, PALE)
    spares, goals = those(true, "spare-in"), those(scene.wanted, "vehicle-at")
    for place, point in points.items():
        canvas.disc(point, 0.4 if place in goals else 0.14, GREEN if place in goals else GREY)
        if place in spares:
            canvas.disc(point, 0.28, INK)
            canvas.disc(point, 0.12, PAPER)
    for place in cars:
        x, y = points[place]
        canvas.car((x, y + 0.25), 0.5, BLUE if true["not-flattire"] else RED)
    return True
