"""The deterministic blocks world: build one tower of n blocks, or take one apart."""

from random import Random

from envs.family import Family, Instance
from envs.pictures.blocks import draw
from envs.towers import Towers, block_names, clear_tops, positions, shuffled

DOMAIN = """\
; One hand moves one block at a time, and nothing goes wrong.
(define (domain blocks)
  (:requirements :typing)
  (:types block)
  (:predicates
    (handempty)
    (holding ?block - block)
    (clear ?block - block)
    (ontable ?block - block)
    (on ?upper ?lower - block))

  (:action pick-up
    :parameters (?block - block)
    :precondition (and (handempty) (ontable ?block) (clear ?block))
    :effect (and (holding ?block)
                 (not (handempty)) (not (ontable ?block)) (not (clear ?block))))

  (:action put-down
    :parameters (?block - block)
    :precondition (holding ?block)
    :effect (and (handempty) (ontable ?block) (clear ?block)
                 (not (holding ?block))))

  (:action stack
    :parameters (?upper ?lower - block)
    :precondition (and (holding ?upper) (clear ?lower))
    :effect (and (handempty) (on ?upper ?lower) (clear ?upper)
                 (not (holding ?upper)) (not (clear ?lower))))

  (:action unstack
    :parameters (?upper ?lower - block)
    :precondition (and (handempty) (on ?upper ?lower) (clear ?upper))
    :effect (and (holding ?upper) (clear ?lower)
                 (not (handempty)) (not (on ?upper ?lower)) (not (clear ?upper)))))
"""


def stack(size: int, random: Random) -> Instance:
    blocks = block_names(size)
    return _rearrange(blocks, [[block] for block in blocks], [shuffled(blocks, random)])


def unstack(size: int, random: Random) -> Instance:
    blocks = block_names(size)
    return _rearrange(blocks, [shuffled(blocks, random)], [[block] for block in blocks])


def _rearrange(blocks: list[str], start: Towers, end: Towers) -> Instance:
    init = ["(handempty)", *positions(start, "ontable"), *clear_tops(start)]
    return Instance({"block": blocks}, init, goal=positions(end, "ontable"))


STACK = Family("blocks", DOMAIN, stack, smallest=2, largest=200, seeded=True, draw=draw)
UNSTACK = STACK._replace(generate=unstack)
