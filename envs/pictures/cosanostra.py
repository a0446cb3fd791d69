"""CosaNostra: the stretch of road around the car."""

from __future__ import annotations

from envs.pictures.canvas import AMBER, BLUE, GREEN, GREY, INK, PALE, PAPER, RED, Canvas, Point
from envs.pictures.scene import Scene, stretch, those

_SHOWN = 10  # places at a time


def draw(scene: Scene, canvas: Canvas) -> bool:
    true = scene.true
    route, cars = _route(scene), those(true, "deliverator-at")
    if set(route) != set(scene.objects) or len(cars) != 1:
        return False
    here = cars.pop()
    shown = stretch(route, here, _SHOWN)
    canvas.fit(len(shown), 2.6)
    if ("shop", "home") not in true["road"] and ("home", "shop") in true["road"]:
        left = 0.5 if shown[0] == "shop" else 0
        right = len(shown) - 0.5 * (shown[-1] == "home")
        canvas.line((left, 0.3), (right, 0.3), 0.12, PALE)
        for x in {left, right} - {0, len(shown)}:
            canvas.line((x, 0.24), (x, 0.9), 0.12, PALE)
        canvas.label((len(shown) / 2, 0.1), "the way back", 0.17, GREY)
    canvas.box((len(shown) / 2, 0.9), len(shown), 0.5, PALE)

    paid, angry = those(true, "open"), those(true, "operator-angry")
    for column, place in enumerate(shown):
        x = column + 0.5
        if place in ("shop", "home"):
            canvas.box((x, 1.6), 0.8, 0.8, INK)
            canvas.label((x, 1.8), place, 0.22, PAPER)
        else:
            canvas.box((x, 1.45), 0.5, 0.5, RED if place in angry else GREY)
            canvas.label((x, 1.45), place, min(0.2, 0.75 / len(place)), PAPER)
            tip = (x + 0.4, 1.75) if place in paid else (x + 0.4, 0.68)
            canvas.line((x + 0.4, 1.2), tip, 0.06, GREEN if place in paid else RED)
        if (place,) in true["pizza-at"]:
            _pizza(canvas, (x, 1.42))
    x = shown.index(here) + 0.5
    canvas.car((x, 0.86), 0.62, BLUE if true["tires-intact"] else RED)
    if true["have-pizza"]:
        _pizza(canvas, (x, 0.98))
    return True


def _route(scene: Scene) -> list[str]:
    """From the shop, along the booths, to the home."""
    ahead: dict[str, list[str]] = {}
    for here, there in scene.true["road"]:
        ahead.setdefault(here, []).append(there)
    route, place = {"shop": None}, "shop"
    while len(onward := [there for there in ahead.get(place, []) if there not in route]) == 1:
        place = onward[0]
        route[place] = None
    return list(route)


def _pizza(canvas: Canvas, centre: Point) -> None:
    canvas.disc(centre, 0.28, AMBER)
    for across, up in ((-0.06, 0.04), (0.06, 0.04), (0, -0.06)):
        canvas.disc((centre[0] + across, centre[1] + up), 0.06, RED)
