"""Plan in a model of your own: the dice game Pig, for one turn."""

import thts


class Pig:
    """Roll to add to the stake, or bank it. A 1 loses it. The state is the stake, or None."""

    def actions(self, stake):
        if stake is None:
            return []
        return ["roll", "bank"] if stake < 100 else ["bank"]

    def outcomes(self, stake, action):
        if action == "bank":
            return [(1, None, stake)]
        return [(1 / 6, None if face == 1 else stake + face, 0) for face in range(1, 7)]


planner = thts.Planner(Pig(), discount=0.999, trials=20_000, seed=0)
for stake in (0, 15, 25):
    decision = planner.decide(stake)
    print(f"With {stake} at stake, {decision.action}: {decision.q_values[decision.action]:.2f}")
