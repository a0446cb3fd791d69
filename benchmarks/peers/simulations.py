"""Simulations a second on a cheap Python simulator, beside the `mcts` package from PyPI."""

import importlib.util
import statistics

import thts
from benchmarks.common import timed

SIDE, MOVES, TRIALS = 4, 40, 5000
START = (9, 2, 8, 11, 0, 5, 13, 7, 15, 1, 4, 10, 3, 14, 6, 12), 4, MOVES
NEIGHBOURS = [
    tuple(b for b in range(SIDE**2) if abs(a // SIDE - b // SIDE) + abs(a % SIDE - b % SIDE) == 1)
    for a in range(SIDE**2)
]


class Puzzle:
    """The fifteen puzzle. The last move pays for the tiles that are then in place."""

    def actions(self, state):
        return NEIGHBOURS[state[1]] if state[2] else ()

    def step(self, state, action, rng):
        tiles, blank, left = state
        moved = list(tiles)
        moved[blank], moved[action] = moved[action], 0
        reward = sum(map(int.__eq__, moved, range(SIDE**2))) / SIDE**2 if left == 1 else 0
        return (tuple(moved), action, left - 1), reward


class PeersState:
    __slots__ = ("reward", "state")
    puzzle = Puzzle()

    def __init__(self, state, reward=0):
        self.state, self.reward = state, reward

    def getPossibleActions(self):
        return self.puzzle.actions(self.state)

    def takeAction(self, action):
        return PeersState(*self.puzzle.step(self.state, action, None))

    def isTerminal(self):
        return not self.state[2]

    def getReward(self):
        return self.reward


def figures():
    if not importlib.util.find_spec("mcts"):
        yield "mcts", "skipped: the package is not installed", ""
        return
    from mcts import mcts

    ours, theirs = [], []
    for seed in range(7):
        planner = thts.Planner(Puzzle(), trials=TRIALS, seed=seed)
        ours.append(TRIALS / planner.decide(START).seconds)
        theirs.append(
            TRIALS / timed(lambda: mcts(iterationLimit=TRIALS).search(PeersState(START)))[0]
        )
    ours, theirs = map(statistics.median, (ours, theirs))
    yield "the fifteen puzzle", f"{ours:,.0f} against {theirs:,.0f}: {ours / theirs:.1f}x", "2x"
