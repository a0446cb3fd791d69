"""Tasks small enough to work by hand, and a prior given as a table."""

import random
import re
from itertools import product

import numpy as np

import thts
from thts.search.prior import BatchPrior


def map_task(**moves):
    """Each move is `name=(place, cost, {destination: probability})`, from "start" to "goal".

    A probability may be an interval, as a string.
    """
    places, actions = {"start", "goal"}, []
    for name, (place, cost, destinations) in moves.items():
        if isinstance(destinations, str):
            destinations = {destinations: 1}
        places |= {place, *destinations}
        branches = " ".join(f"{p} ({there})" for there, p in destinations.items())
        kind = (
            "imprecise" if re.search(r"\(\d", str(list(destinations.values()))) else "probabilistic"
        )
        actions.append(
            f"(:action {name} :precondition ({place}) :effect "
            f"(and (not ({place})) (decrease (reward) {cost}) ({kind} {branches})))"
        )
    return thts.loads(
        f"""(define (domain map) (:requirements :adl :probabilistic-effects :rewards)
          (:predicates {" ".join(f"({place})" for place in sorted(places))}) {" ".join(actions)})
        (define (problem map) (:domain map) (:init (start)) (:goal (goal)))"""
    )


def at(task, place):
    return task.state([f"({place})"])


def chain(length, name="c", cost=1, end="goal"):
    """Moves from "c0" through "c1", "c2" and so on to the end."""
    places = [f"{name}{index}" for index in range(length)] + [end]
    return {f"leave_{places[i]}": (places[i], cost, places[i + 1]) for i in range(length)}


class TablePrior:
    """Probabilities in proportion to a weight for each action's name, which is 1 unless given."""

    def __init__(self, batch_size=1, overlaps=False, **weights):
        self.batch_size, self.overlaps, self.weights = batch_size, overlaps, weights
        self.batches = []  # the states asked about
        self.error = None  # raised once, by the next batch
        self.before_answering = lambda: None

    def bind(self, task, device, usual_batch):
        def evaluate(rows):
            self.before_answering()
            if self.error:
                error, self.error = self.error, None
                raise error
            states = [thts.State(task, row.tobytes()) for row in rows]
            self.batches.append(states)
            answers = np.zeros((len(rows), task.operators.action_count), np.float32)
            for answer, state in zip(answers, states, strict=True):
                for action in task.applicable(state):
                    answer[action.index] = self.weights.get(action.name, 1)
                answer /= answer.sum()
            return answers, np.zeros(len(rows), np.float32)

        return BatchPrior(evaluate, self.batch_size, work=100, overlaps=self.overlaps)


def lake(size, seed=0):
    """A slippery grid: a move goes to either side one time in ten, and some cells are pits."""
    rng, cells = random.Random(seed), list(product(range(size), repeat=2))

    def name(x, y):
        return f"c{min(max(x, 0), size - 1)}_{min(max(y, 0), size - 1)}"

    moves = [
        f"(m {name(x, y)} {name(x + dx, y + dy)} {name(x + dy, y + dx)} {name(x - dy, y - dx)})"
        for x, y in cells
        if (x, y) == (0, 0) or rng.random() > 0.08
        for dx, dy in ((1, 0), (-1, 0), (0, 1), (0, -1))
    ]
    return thts.loads(
        f"""(define (domain lake) (:predicates (at ?a) (m ?a ?b ?c ?d))
          (:action go :parameters (?a ?b ?c ?d) :precondition (and (at ?a) (m ?a ?b ?c ?d))
            :effect (and (not (at ?a)) (probabilistic 0.8 (at ?b) 0.1 (at ?c) 0.1 (at ?d)))))
        (define (problem lake) (:domain lake) (:objects {" ".join(name(*c) for c in cells)})
          (:init (at c0_0) {" ".join(moves)}) (:goal (at {name(size, size)})))"""
    )
