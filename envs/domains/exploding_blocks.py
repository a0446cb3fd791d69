"""Exploding Blocksworld, by Littman and Weissman, with the dynamics of IPPC 2008."""

from random import Random

from envs.family import Family, Instance
from envs.pictures.blocks import draw
from envs.towers import block_names, clear_tops, positions, random_towers, shuffled

DOMAIN = """\
; Each block can detonate once, as it is set down, and then wrecks what it lands on.
(define (domain exploding-blocksworld)
  (:requirements :typing :equality :conditional-effects :probabilistic-effects)
  (:types block)
  (:predicates
    (emptyhand)
    (holding ?block - block)
    (clear ?block - block)  ; stays true of a block in the hand
    (on-table ?block - block)
    (on ?upper ?lower - block)
    (no-detonated ?block - block)
    (no-destroyed ?block - block)
    (no-destroyed-table))

  (:action pick-up
    :parameters (?upper ?lower - block)
    :precondition (and (emptyhand) (on ?upper ?lower) (clear ?upper) (no-destroyed ?upper))
    :effect (and (holding ?upper) (clear ?lower)
                 (not (emptyhand)) (not (on ?upper ?lower))))

  (:action pick-up-from-table
    :parameters (?block - block)
    :precondition (and (emptyhand) (on-table ?block) (clear ?block) (no-destroyed ?block))
    :effect (and (holding ?block)
                 (not (emptyhand)) (not (on-table ?block))))

  (:action put-down
    :parameters (?block - block)
    :precondition (and (holding ?block) (no-destroyed-table))
    :effect (and (emptyhand) (on-table ?block)
                 (not (holding ?block))
                 (when (no-detonated ?block)
                   (probabilistic
                     0.4 (and (not (no-detonated ?block)) (not (no-destroyed-table)))))))

  (:action put-on-block
    :parameters (?upper ?lower - block)
    :precondition (and (holding ?upper) (not (= ?upper ?lower))
                       (clear ?lower) (no-destroyed ?lower))
    :effect (and (emptyhand) (on ?upper ?lower)
                 (not (holding ?upper)) (not (clear ?lower))
                 (when (no-detonated ?upper)
                   (probabilistic
                     0.1 (and (not (no-detonated ?upper)) (not (no-destroyed ?lower))))))))
"""

# As in the competition's problems: blocks that the goal does not place can take a blast.
_UNPLACED = 2
_FEWEST_PLACED = 2


def generate(size: int, random: Random) -> Instance:
    """The goal is part of a real arrangement, so a run without detonations can reach it."""
    blocks = block_names(size)
    start = random_towers(blocks, random)
    init = ["(emptyhand)", *positions(start, "on-table"), *clear_tops(start)]
    init += [f"(no-detonated {block})" for block in blocks]
    init += [f"(no-destroyed {block})" for block in blocks]
    init.append("(no-destroyed-table)")
    while True:
        end = positions(random_towers(blocks, random), "on-table")
        goal = sorted(shuffled(end, random)[: max(_FEWEST_PLACED, size - _UNPLACED)])
        if not set(goal) <= set(init):
            return Instance({"block": blocks}, init, goal)


FAMILY = Family(
    "exploding-blocksworld", DOMAIN, generate, smallest=2, largest=200, seeded=True, draw=draw
)
