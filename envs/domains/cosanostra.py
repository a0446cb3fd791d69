"""CosaNostra Pizza, by Toyer, Trevizan, Thiébaux and Xie: deliver past n toll booths, return."""

from itertools import pairwise
from random import Random

from envs.family import Family, Instance
from envs.pictures.cosanostra import draw

DOMAIN = """\
; Skipping a toll is safe once. From then on, that booth wrecks the car half of the time.
(define (domain cosanostra)
  (:requirements :typing :negative-preconditions :conditional-effects :probabilistic-effects)
  (:types toll-booth open-intersection - location)
  (:predicates
    (road ?here ?there - location)
    (deliverator-at ?place - location)
    (pizza-at ?place - location)
    (have-pizza)
    (tires-intact)
    (open ?toll - toll-booth)
    (operator-angry ?toll - toll-booth))

  (:action load-pizza
    :parameters (?place - location)
    :precondition (and (pizza-at ?place) (deliverator-at ?place))
    :effect (and (have-pizza) (not (pizza-at ?place))))

  (:action unload-pizza
    :parameters (?place - location)
    :precondition (and (have-pizza) (deliverator-at ?place))
    :effect (and (pizza-at ?place) (not (have-pizza))))

  (:action pay-operator
    :parameters (?toll - toll-booth)
    :precondition (deliverator-at ?toll)
    :effect (open ?toll))

  (:action leave-toll-booth
    :parameters (?toll - toll-booth ?there - location)
    :precondition (and (tires-intact) (deliverator-at ?toll) (road ?toll ?there))
    :effect (and (when (not (open ?toll))
                   (operator-angry ?toll))
                 (when (not (operator-angry ?toll))
                   (and (deliverator-at ?there) (not (deliverator-at ?toll))))
                 (when (operator-angry ?toll)
                   (probabilistic
                     1/2 (not (tires-intact))
                     1/2 (and (deliverator-at ?there) (not (deliverator-at ?toll)))))))

  (:action leave-open-intersection
    :parameters (?here - open-intersection ?there - location)
    :precondition (and (tires-intact) (deliverator-at ?here) (road ?here ?there))
    :effect (and (deliverator-at ?there) (not (deliverator-at ?here)))))
"""


def two_way(size: int, _: Random) -> Instance:
    """The way back passes every booth again. The optimum pays going out, and costs 3n + 4."""
    return _delivery(size, way_back=["home", *reversed(_booths(size)), "shop"])


def one_way(size: int, _: Random) -> Instance:
    """A road leads straight back, so paying is waste. The optimum costs n + 4."""
    return _delivery(size, way_back=["home", "shop"])


def _booths(size: int) -> list[str]:
    return [f"b{number}" for number in range(size)]


def _delivery(size: int, way_back: list[str]) -> Instance:
    booths = _booths(size)
    roads = [f"(road {here} {there})" for here, there in pairwise(["shop", *booths, *way_back])]
    return Instance(
        objects={"toll-booth": booths, "open-intersection": ["shop", "home"]},
        init=["(deliverator-at shop)", "(pizza-at shop)", "(tires-intact)", *roads],
        goal=["(pizza-at home)", "(deliverator-at shop)"],
    )


TWO_WAY = Family("cosanostra", DOMAIN, two_way, smallest=1, largest=10_000, seeded=False, draw=draw)
ONE_WAY = TWO_WAY._replace(generate=one_way)
