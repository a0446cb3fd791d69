"""The probabilistic blocks world of IPPC 2008: blocks slip, and a hand can lift two at once."""

from random import Random

from envs.family import Family, Instance
from envs.pictures.blocks import draw
from envs.towers import Towers, block_names, clear_tops, positions, random_towers

DOMAIN = """\
; Whatever slips lands on the table, so every mishap can be mended.
(define (domain blocks-domain)
  (:requirements :typing :equality :probabilistic-effects)
  (:types block)
  (:predicates
    (emptyhand)
    (holding ?block - block)
    (clear ?block - block)  ; stays true of a block in the hand
    (on-table ?block - block)
    (on ?upper ?lower - block))

  (:action pick-up
    :parameters (?upper ?lower - block)
    :precondition (and (on ?upper ?lower) (clear ?upper) (emptyhand))
    :effect (and (not (on ?upper ?lower)) (clear ?lower)
                 (probabilistic 0.25 (on-table ?upper)
                                0.75 (and (not (emptyhand)) (holding ?upper)))))

  (:action pick-up-from-table
    :parameters (?block - block)
    :precondition (and (on-table ?block) (clear ?block) (emptyhand))
    :effect (probabilistic 0.75 (and (not (on-table ?block)) (not (emptyhand)) (holding ?block))))

  (:action put-down
    :parameters (?block - block)
    :precondition (and (clear ?block) (holding ?block))
    :effect (and (not (holding ?block)) (emptyhand) (clear ?block) (on-table ?block)))

  (:action put-on-block
    :parameters (?upper ?lower - block)
    :precondition (and (not (= ?upper ?lower)) (clear ?lower) (clear ?upper) (holding ?upper))
    :effect (and (not (holding ?upper)) (emptyhand) (clear ?upper)
                 (probabilistic 0.25 (on-table ?upper)
                                0.75 (and (not (clear ?lower)) (on ?upper ?lower)))))

  (:action pick-tower
    :parameters (?top ?gripped ?base - block)
    :precondition (and (on ?gripped ?base) (on ?top ?gripped) (clear ?top) (emptyhand))
    :effect (probabilistic 0.1 (and (not (on ?gripped ?base)) (clear ?base)
                                    (not (emptyhand)) (holding ?gripped))))

  (:action put-tower-down
    :parameters (?top ?gripped - block)
    :precondition (and (on ?top ?gripped) (holding ?gripped))
    :effect (and (not (holding ?gripped)) (emptyhand) (on-table ?gripped)))

  (:action put-tower-on-block
    :parameters (?top ?gripped ?base - block)
    :precondition (and (not (= ?top ?base)) (clear ?base) (on ?top ?gripped) (holding ?gripped))
    :effect (and (not (holding ?gripped)) (emptyhand)
                 (probabilistic 0.9 (on-table ?gripped)
                                0.1 (and (not (clear ?base)) (on ?gripped ?base))))))
"""


def generate(size: int, random: Random) -> Instance:
    blocks = block_names(size)
    start = _described(random_towers(blocks, random))
    while (end := _described(random_towers(blocks, random))) == start:
        pass
    return Instance({"block": blocks}, start, end)


def _described(towers: Towers) -> list[str]:
    return ["(emptyhand)", *sorted(positions(towers, "on-table") + clear_tops(towers))]


FAMILY = Family("blocks-domain", DOMAIN, generate, smallest=2, largest=100, seeded=True, draw=draw)
