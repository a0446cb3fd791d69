"""Triangle Tireworld, by Little and Thiébaux: only the long way round has a spare at every stop."""

from random import Random

from envs.family import Family, Instance
from envs.pictures.tireworld import draw

DOMAIN = """\
; Every drive may end in a puncture, which can be mended only where a spare lies.
(define (domain triangle-tire)
  (:requirements :typing :probabilistic-effects)
  (:types location)
  (:predicates
    (road ?here ?there - location)
    (vehicle-at ?place - location)
    (spare-in ?place - location)
    (not-flattire))

  (:action move-car
    :parameters (?here ?there - location)
    :precondition (and (not-flattire) (vehicle-at ?here) (road ?here ?there))
    :effect (and (vehicle-at ?there)
                 (not (vehicle-at ?here))
                 (probabilistic 1/2 (not (not-flattire)))))

  (:action changetire
    :parameters (?place - location)
    :precondition (and (vehicle-at ?place) (spare-in ?place))
    :effect (and (not-flattire) (not (spare-in ?place)))))
"""


def generate(size: int, _: Random) -> Instance:
    """Row 1 runs from the start to the goal in 2n roads; each row above has one place fewer."""
    side = 2 * size + 1
    places, roads, spares = [], [], []
    for row in range(1, side + 1):
        width = side + 1 - row
        for column in range(1, width + 1):
            here = _place(row, column)
            ahead, above = _place(row, column + 1), _place(row + 1, column)
            places.append(here)
            if row % 2 == 0 or (row > 1 and column in (1, width)):
                spares.append(f"(spare-in {here})")
            if column < width and row % 2 == 1:
                roads.append(f"(road {here} {ahead})")
            if column < width and (row % 2 == 1 or column % 2 == 1):
                roads += [f"(road {here} {above})", f"(road {above} {ahead})"]
    return Instance(
        objects={"location": places},
        init=[f"(vehicle-at {_place(1, 1)})", "(not-flattire)", *roads, *spares],
        goal=[f"(vehicle-at {_place(1, side)})"],
    )


def _place(row: int, column: int) -> str:
    return f"l-{row}-{column}"


FAMILY = Family("triangle-tire", DOMAIN, generate, smallest=1, largest=100, seeded=False, draw=draw)
