"""Coverage, cost and time of some rounds, with 95% intervals."""

from __future__ import annotations

from collections.abc import Sequence
from statistics import NormalDist, fmean, stdev
from typing import Any

import thts

Z = NormalDist().inv_cdf(0.975)
FAIR = "a fair nature: the branches of each oneof are equally likely"


def wilson_interval(successes: int, count: int) -> tuple[float, float]:
    centre = successes + Z**2 / 2
    radius = Z * (successes * (count - successes) / count + Z**2 / 4) ** 0.5
    scale = count + Z**2
    low, high = (centre - radius) / scale, (centre + radius) / scale
    return low if successes else 0.0, high if successes < count else 1.0


def t_interval(mean: float, deviation: float, count: int) -> tuple[float, float]:
    from scipy.special import stdtrit  # slow to import

    radius = float(stdtrit(count - 1, 0.975)) * deviation / count**0.5
    return mean - radius, mean + radius


def _rewards(rewards: Sequence[float]) -> dict[str, Any]:
    if not rewards:
        return {}
    mean, interval = fmean(rewards), None
    if len(rewards) > 1:
        interval = t_interval(mean, stdev(rewards), len(rewards))
    return {"mean_reward": mean, "reward_interval": interval}


def summarise(rounds: Sequence[thts.Round]) -> dict[str, Any]:
    """As in the papers, means cover only the rounds that reach the goal. Reward covers all."""
    won = [result for result in rounds if result.goal]
    rewards = [result.reward for result in rounds if result.reward is not None]
    return _rewards(rewards if len(rewards) == len(rounds) else []) | {
        "rounds": len(rounds),
        "goals": len(won),
        "coverage": len(won) / len(rounds),
        "coverage_interval": wilson_interval(len(won), len(rounds)),
        "mean_cost": fmean(result.cost for result in won) if won else None,
        "mean_steps": fmean(result.steps for result in won) if won else None,
        "mean_seconds": fmean(result.seconds for result in won) if won else None,
        "dead_ends": sum(result.ending == "dead end" for result in rounds),
        "step_limits": sum(result.ending == "step limit" for result in rounds),
        "seconds": sum(result.seconds for result in rounds),
    }


def heading(task: thts.Task, settings: thts.Settings) -> dict[str, str]:
    lines = {"Problem": task.name, "Objective": settings.objective}
    if task.imprecise:
        is_fair = task.fair and settings.nature == "nominal"
        lines["Planned for"] = FAIR if is_fair else f"the {settings.nature} case"
    if note := goal_reward_note(task):
        lines["Goal reward"] = note
    return lines


def goal_reward_note(task: thts.Task) -> str | None:
    """What becomes of the file's goal reward, unless a reward problem simply pays it."""
    if reward := task.dead_end_penalty:
        return f"{reward:g}, so the expected reward is {reward:g} * P(goal) - cost"
    if not task.problem.goal_reward or (task.discounted and task.has_goal):
        return None
    reasons = [
        (task.discounted, "there is no goal"),
        (task.unit_costs, "the problem was loaded with unit costs"),
        (task.problem.metric != "reward", "the metric is not maximize (reward)"),
        (not task.grounding.declares_costs, "no action declares a cost to set against it"),
    ]
    return "ignored: " + next((reason for holds, reason in reasons if holds), "it is below 0")


def describe(
    task: thts.Task, settings: thts.Settings, summary: dict[str, Any], against: str
) -> str:
    low, high = summary["coverage_interval"]
    lines = {"Problem": task.name, "Algorithm": settings.algorithm} | heading(task, settings)
    if task.fair and against == "fixed":
        lines["Played against"] = "a fair nature"
    elif task.imprecise:
        lines["Played against"] = f"{'an' if against == 'adversarial' else 'a'} {against} nature"
    if "mean_reward" in summary:
        lines["Mean reward"] = f"{summary['mean_reward']:.6g}"
        if summary["reward_interval"]:
            lines["Mean reward"] += " (95% interval {:.6g} to {:.6g})".format(
                *summary["reward_interval"]
            )
    lines["Coverage"] = (
        f"{summary['goals']} of {summary['rounds']} rounds, "
        f"{summary['coverage']:.0%} (95% interval {low:.0%} to {high:.0%})"
    )
    if summary["goals"]:
        cost = "" if task.discounted else f"cost {summary['mean_cost']:.6g}, "
        lines["Mean to goal"] = (
            f"{cost}{summary['mean_steps']:.6g} steps, {summary['mean_seconds']:.3g} s"
        )
    if summary["goals"] < summary["rounds"]:
        lines["Other rounds"] = (
            f"{summary['dead_ends']} in a dead end, {summary['step_limits']} at the step limit"
        )
    if not task.has_goal:
        del lines["Coverage"]
        lines["Rounds"] = lines.pop("Other rounds")
    lines["Time deciding"] = f"{summary['seconds']:.3g} s in all"
    return aligned(lines)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def aligned(lines: dict[str, str]) -> str:
    width = max(map(len, lines)) + 2
    return "\n".join(f"{label:<{width}}{text}" for label, text in lines.items())
