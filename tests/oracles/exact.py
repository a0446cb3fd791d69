"""Small maps with extreme numbers, and policy iteration on them in exact fractions.

Moves are as `map_task` takes them, with fractions for probabilities and pairs for intervals.
"""

import random
from fractions import Fraction

from tests.oracles.maps import map_task
from tests.oracles.robust import corner_shares

# The goal comes first under so large a penalty. The leak makes every policy end, in failure.
_HUGE_PENALTY, _LEAK = Fraction(10**90), Fraction(1, 10**200)


def random_moves(seed, rewards=False, intervals=False):
    rng = random.Random(seed)
    places = ["start", *(f"p{index}" for index in range(rng.randint(1, 6)))]
    ends = [] if rewards and rng.random() < 0.5 else ["goal", "pit"]
    moves = {}
    for place in places:
        for _ in range(rng.randint(1, 3)):
            cost = rng.choice([0, 0, 1, 1, 2, 7, 10 ** rng.randint(1, 12)])
            cost *= rng.choice([1, -1]) if rewards else 1
            reach = 2 * places + ends
            destinations = list(dict.fromkeys(rng.choices(reach, k=rng.randint(1, 3))))
            shares = [_random_share(rng) for _ in destinations[1:]]
            shares.insert(0, 1 - sum(shares))
            if intervals and len(shares) > 1 and rng.random() < 0.6:
                shares = [_around(rng, share) for share in shares]
            moves[f"a{len(moves)}"] = place, cost, dict(zip(destinations, shares, strict=True))
    if rewards:  # so that it is a reward problem
        moves["earn"] = "start", -1, {rng.choice(places): Fraction(1)}
    return moves


def _random_share(rng):
    if rng.random() < 0.5:
        return Fraction(rng.randint(1, 4), 10)
    return Fraction(rng.randint(1, 3), 10 ** rng.choice([2, 4, 6, 9, 9]))


def _around(rng, share):
    width = rng.choice([share, share / 2, _random_share(rng)])
    return max(Fraction(0), share - width), min(Fraction(1), share + width)


def task_of(moves):
    def text(share):
        return "({} {})".format(*share) if isinstance(share, tuple) else str(share)

    return map_task(
        **{
            name: (place, cost, {there: text(share) for there, share in shares.items()})
            for name, (place, cost, shares) in moves.items()
        }
    )


def _corners(shares):
    bounds = tuple(shares.values())
    if not isinstance(bounds[0], tuple):
        return [shares]
    return [dict(zip(shares, corner, strict=False)) for corner in corner_shares(bounds)]


def _solved(rows):
    """Each row is (constant, {place: weight}), with a list for the constant."""
    rows = {place: (constant, dict(weights)) for place, (constant, weights) in rows.items()}
    for place in rows:
        constant, weights = rows[place]
        scale = 1 / (1 - Fraction(weights.pop(place, 0)))
        constant = [part * scale for part in constant]
        weights = {there: weight * scale for there, weight in weights.items()}
        rows[place] = constant, weights
        for other, (own, leads) in rows.items():
            if share := leads.pop(place, 0):
                for there, weight in weights.items():
                    leads[there] = leads.get(there, 0) + share * weight
                rows[other] = [a + share * b for a, b in zip(own, constant, strict=True)], leads
    return {place: constant for place, (constant, _) in rows.items()}


class Exact:
    """A value is a pair: the chance of failing, and the cost. A policy maps places to moves."""

    def __init__(self, moves, penalty=None, discount=None, nature="worst"):
        self._moves = moves
        self._corners = {name: _corners(shares) for name, (_, _, shares) in moves.items()}
        self._places = {"start", "goal", "pit"} | {place for place, _, _ in moves.values()}
        self._penalty, self._discount = Fraction(penalty or _HUGE_PENALTY), discount
        self._nature = max if nature == "worst" else min
        self._going_on = 1 - _LEAK if discount is None else Fraction(discount)

    def _score(self, value):
        return value[1] + self._penalty * value[0]

    def _row(self, name, corner):
        leak = _LEAK if self._discount is None else 0
        weights = {there: self._going_on * share for there, share in corner.items()}
        return [leak, Fraction(self._moves[name][1])], weights

    def _q(self, values, name, corner):
        constant, weights = self._row(name, corner)
        own = self._score(constant)
        return own + sum(weight * self._score(values[there]) for there, weight in weights.items())

    def _response(self, values, name):
        return self._nature(self._corners[name], key=lambda corner: self._q(values, name, corner))

    def evaluate(self, policy):
        responses = {name: self._corners[name][0] for name in policy.values()}
        while True:
            rows = {
                place: ([int(place != "goal" and self._discount is None), 0], {})
                for place in self._places
            }
            rows |= {place: self._row(name, responses[name]) for place, name in policy.items()}
            values = _solved(rows)
            better = {name: self._response(values, name) for name in responses}
            if all(
                self._q(values, name, better[name]) == self._q(values, name, responses[name])
                for name in responses
            ):
                return values
            responses = better

    def best(self):
        """The start's value."""
        policy = {}
        if self._discount is not None:  # there is no giving up
            policy = {place: name for name, (place, _, _) in self._moves.items()}
        while True:
            values, before = self.evaluate(policy), dict(policy)
            lowest = {place: self._score(value) for place, value in values.items()}
            for name, (place, _, _) in self._moves.items():
                q = self._q(values, name, self._response(values, name))
                if q < lowest[place]:
                    lowest[place], policy[place] = q, name
            if policy == before:
                return values["start"]

    def value_of(self, solution):
        names = [node.action.strip("()") for node in solution.policy() if node.action]
        return self.evaluate({self._moves[name][0]: name for name in names})["start"]
