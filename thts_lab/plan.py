"""`thts plan`: play rounds, show them as they go, and sum them up."""

import json
import math
import random
import sys
import warnings
from pathlib import Path
from typing import Any, NamedTuple

from tqdm import tqdm

import asnets
import thts
from thts.adversary import checked_nature, default_nature, make_nature
from thts.errors import InputError
from thts.files import check_writable
from thts.search.settings import check_overrides, resolve_for
from thts_lab.factored_solving import critic_for
from thts_lab.inputs import ProblemSource
from thts_lab.summary import describe, summarise


class Display(NamedTuple):
    trace: bool
    settings: bool
    json: bool
    gif: Path | None

    def show(self, text: str) -> None:
        tqdm.write(text, file=sys.stderr if self.json else sys.stdout)


class PlayOptions(NamedTuple):
    rounds: int
    step_limit: int | None
    seed: int
    against: str | None


def run_plan(
    source: ProblemSource,
    policy: Path | None,
    critic: str | None,
    algorithm: str,
    overrides: dict[str, Any],
    options: PlayOptions,
    display: Display,
) -> None:
    algorithm = overrides.pop("algorithm", algorithm)
    if critic:  # as Planner does for a critic, so that the settings shown are its own
        overrides.setdefault("dive_share", 0)
    check_overrides(algorithm, overrides)  # a slip is refused before a large problem is loaded
    if options.against is not None:
        checked_nature(options.against)
    if display.gif:
        if display.gif.suffix.lower() != ".gif":
            raise InputError(f"--gif needs a name that ends in .gif, not {display.gif}.")
        check_writable(display.gif)
    prior = asnets.load(policy) if policy else None
    tasks = source.tasks()
    if display.gif and len(tasks) > 1:
        raise InputError(f"--gif draws one problem, and these are {len(tasks)}.")
    if len({task.discounted for task in tasks}) > 1:
        raise InputError("Some of these are reward problems and some are not. Play them apart.")
    resolved = [resolve_for(task, algorithm, overrides) for task in tasks]

    rounds: list[thts.Round] = []
    problems: list[dict[str, Any]] = []
    for index, (task, settings) in enumerate(zip(tasks, resolved, strict=True)):
        if display.settings and not (index and settings == resolved[index - 1]):
            _show_settings(task, settings, display)
        value = critic_for(task, critic, settings.discount, settings.nature)
        played = _play_rounds(task, {"prior": prior, "value": value}, settings, options, display)
        against, summary = options.against or default_nature(task), summarise(played)
        rounds += played
        problems.append(
            {"problem": task.name, **summary}
            | {"objective": settings.objective, "against": against if task.imprecise else None}
        )
        if not display.json:
            print(describe(task, settings, summary, against))
    if display.json:
        dumps = [settings.model_dump() for settings in resolved]
        report = summarise(rounds) | {
            "objective": _shared([each["objective"] for each in problems]),
            "against": _shared([each["against"] for each in problems if each["against"]]),
            "settings": {key: _shared([dump[key] for dump in dumps]) for key in dumps[0]},
            "problems": problems,
        }
        print(json.dumps(report))


def _shared(values: list[Any]) -> Any:
    """None where the problems differ."""
    return values[0] if len(set(values)) == 1 else None


def _show_settings(task: thts.Task, settings: thts.Settings, display: Display) -> None:
    """As TOML."""
    if task.dead_end_penalty and not settings.dead_end_penalty:
        display.show("dead_end_penalty = inf")
    for key, value in settings.model_dump(exclude_none=True).items():
        display.show(f"{key} = {json.dumps(value)}")


def _play_rounds(
    task: thts.Task,
    guides: dict[str, Any],
    settings: thts.Settings,
    options: PlayOptions,
    display: Display,
) -> list[thts.Round]:
    # Round n meets the same random numbers under every planner.
    seeds = random.Random(options.seed)
    results: list[thts.Round] = []
    actions: list[thts.Action] = []  # of the first round
    steps = 0

    def make_planner() -> thts.Planner:
        keywords: dict[str, Any] = settings.model_dump() | settings.objective_keywords
        return thts.Planner(task, seed=seeds.getrandbits(63), **guides, **keywords)

    def on_decision(_: thts.State, decision: thts.Decision) -> None:
        nonlocal steps
        steps += 1
        if decision.stop_is_best and task.dead_end_penalty and steps == 1 and not results:
            display.show("By the file's metric it is best to stop at once. Playing for the goal.")
        if decision.action and not results:
            actions.append(decision.action)
        if display.trace:
            display.show(_trace(f"Round {len(results) + 1}, step {steps}", decision, settings))
        bar.set_postfix_str(f"{sum(r.goal for r in results)} won, step {steps}", refresh=False)
        bar.update(0)

    planner: thts.Planner | None = make_planner()  # before the bar, since it may refuse
    warn_of_a_low_penalty(task, settings, "--dead-end-penalty")
    with tqdm(
        total=options.rounds, desc=task.name, unit="round", miniters=0, leave=False, disable=None
    ) as bar:
        for _ in range(options.rounds):
            planner, steps = planner or make_planner(), 0
            outcomes = seeds.getrandbits(63)
            results.append(
                thts.play(
                    planner,
                    seed=outcomes,
                    step_limit=options.step_limit,
                    nature=options.against,
                    on_decision=on_decision,
                )
            )
            planner = None  # its memory goes before the next one's comes
            if display.gif and len(results) == 1:
                from thts_lab.animation import write_gif

                taken = actions[: results[0].steps]  # a dead end's action is never taken
                nature = make_nature(task, options.against, settings)
                write_gif(display.gif, nature, outcomes, taken, results[0].ending)
            bar.update()
    return results


def warn_of_a_low_penalty(task: thts.Task, settings: thts.Settings, option: str) -> None:
    if settings.backup == "bellman" and settings.dead_end_penalty == task.dead_end_penalty:
        return  # the file asks for it, so it is no slip
    if settings.dead_end_penalty and settings.recommendation != "prior":
        (distance,) = thts.estimate(task, [task.initial_state], settings.heuristic)
        if settings.dead_end_penalty <= distance < math.inf:
            warnings.warn(
                f"{settings.heuristic} puts the goal of {task.name} at {distance:g}, beyond the "
                f"dead-end penalty of {settings.dead_end_penalty:g}, so every action will look "
                f"hopeless. Raise {option}.",
                stacklevel=1,
            )


def _trace(title: str, decision: thts.Decision, settings: thts.Settings) -> str:
    from rich.console import Console
    from rich.table import Column, Table

    searches, holds = settings.recommendation != "prior", settings.backup == "bellman"
    for_goal = settings.discount is None
    columns = [
        ("Q" if for_goal else "Q (reward)", "{0.q:.2f}", searches),
        ("goal hoped", "{0.goal_probability:.3f}", searches and for_goal),
        ("goal held", "{0.guaranteed_goal_probability:.3f}", holds and for_goal),
        ("visits", "{0.visits}", searches),
        ("prior", "{0.prior:.3f}", any(option.prior for option in decision.options)),
    ]
    shown = {heading: form for heading, form, meaningful in columns if meaningful}
    table = Table("", "action", *(Column(name, justify="right") for name in shown), box=None)
    for option in decision.options:
        mark = "*" if option.action == decision.action else ""
        table.add_row(mark, str(option.action), *(form.format(option) for form in shown.values()))
    console = Console(markup=False, emoji=False, highlight=False, width=200)
    with console.capture() as captured:
        console.print(table)
    verdict = "dead end" if decision.dead_end else decision.action
    effort = f"{decision.trials:,} trials, {decision.seconds:.3f} s"
    converged = ", converged" if decision.converged else ""
    converged += "; stopping is best" if decision.stop_is_best else ""
    return f"{title}: {verdict} ({effort}{converged})\n{captured.get()}"
