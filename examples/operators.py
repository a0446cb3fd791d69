"""A task with no PPDDL: a gripper that may be wet, and a vase that may break."""

import thts
from thts import Change, Context, Operator

grasp = Operator(
    "grasp",
    precondition=["(intact)", "(not (holding))"],
    contexts=[
        Context("(dry)", [Change(0.9, add="(holding)"), Change(0.1)]),
        Context("(not (dry))", [Change(0.5, add="(holding)"), Change(0.5, delete="(intact)")]),
    ],
)
wipe = Operator("wipe", [Context([], [Change(0.8, add="(dry)"), Change(0.2)])], cost=2)

task = thts.build_domain([grasp, wipe]).task(init=["(intact)"], goal="(holding)")
solution = thts.solve(task)
print(f"Goal probability {solution.goal_probability:g} at an expected cost of {solution.value:.2f}")
print("First:", thts.Planner(task, trials=100, seed=0).decide(task.initial_state).action)

try:
    thts.build_domain([Operator("grasp", grasp.contexts[:1])])
except thts.InputError as error:
    print(error)
