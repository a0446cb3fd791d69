"""The `thts` command: its options, and nothing else. Each command imports its work when it runs."""

import atexit
import gc
import sys
import warnings
from pathlib import Path
from typing import Annotated

import typer
from typer import Argument, Option

from thts.errors import InputError
from thts.search.presets import PRESETS
from thts_lab.inputs import ProblemSource, assignments
from thts_lab.interrupts import end_at_once_on_ctrl_c, on_interrupt

app = typer.Typer(
    help="Plan in probabilistic problems with tree search guided by an ASNet.",
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)

_PROBLEM_HELP = "PPDDL files in any order, or a bundled problem such as cosanostra:30."
Problem = Annotated[list[str], Argument(metavar="PROBLEM", help=_PROBLEM_HELP)]
Names = Annotated[
    list[str] | None,
    Option("--problem", metavar="NAME", help="Pick among the problems in the files."),
]
ProblemSeed = Annotated[int, Option(min=0, help="Which problem a bundled generator makes.")]
UnitCosts = Annotated[bool, Option("--unit-costs", help="Every action costs 1; no rewards.")]
SizeLimit = Annotated[int | None, Option(min=1, help="The most ground instances of one schema.")]
Widen = Annotated[
    float, Option(metavar="MARGIN", help="Make each probability an interval, so wide on each side.")
]
Attitude = Annotated[
    str | None,
    Option(
        "--nature",
        help="Plan for the worst, best or nominal case.  [default: worst; nominal for FOND]",
    ),
]
Penalty = Annotated[
    float | None, Option(help="What missing the goal costs; inf for the goal at any price.")
]
Overrides = Annotated[
    list[str] | None,
    Option("--set", metavar="KEY=VALUE", help="Override any setting; may be repeated."),
]
Json = Annotated[bool, Option("--json", help="Print one JSON object and nothing else.")]
Device = Annotated[
    str | None,
    Option(help="For the network: auto, or cuda. Leave it out for the fastest on a CPU."),
]


@app.command()
@on_interrupt("Interrupted.")
def plan(
    problem: Problem,
    policy: Annotated[Path | None, Option(help="A checkpoint from thts train.")] = None,
    value: Annotated[str | None, Option(help="factored: solve first, for a critic.")] = None,
    algorithm: Annotated[str, Option(help=f"One of {', '.join(PRESETS)}.")] = "auto",
    seconds: Annotated[float | None, Option(help="Time for each decision.")] = None,
    trials: Annotated[int | None, Option(help="Trials for each decision.")] = None,
    rounds: Annotated[int, Option(min=1, help="Each has a new planner.")] = 1,
    step_limit: Annotated[
        int | None, Option(min=0, help="[default: 10,000, or 1,000 for a reward problem]")
    ] = None,
    seed: Annotated[int, Option(min=0, help="For the planner and for the outcomes.")] = 0,
    dead_end_penalty: Penalty = None,
    nature: Attitude = None,
    against: Annotated[
        str | None,
        Option(
            help="The nature that is played: adversarial, fixed or random.  "
            "[default: adversarial; fixed for FOND]"
        ),
    ] = None,
    device: Device = None,
    overrides: Overrides = None,
    trace: Annotated[bool, Option("--trace", help="Print each decision and its Q values.")] = False,
    show_settings: Annotated[bool, Option("--show-settings", help="Print every setting.")] = False,
    gif: Annotated[Path | None, Option(metavar="FILE", help="Draw the first round.")] = None,
    json: Json = False,
    names: Names = None,
    problem_seed: ProblemSeed = 0,
    unit_costs: UnitCosts = False,
    size_limit: SizeLimit = None,
    widen: Widen = 0,
) -> None:
    """Play rounds of a problem, and report coverage, cost and time."""
    from thts_lab.plan import Display, PlayOptions, run_plan

    flags = {
        "seconds": seconds,
        "trials": trials,
        "dead_end_penalty": dead_end_penalty,
        "nature": nature,
        "device": device,
    }
    run_plan(
        ProblemSource(problem, names or [], problem_seed, unit_costs, size_limit, widen),
        policy,
        value,
        algorithm,
        assignments(overrides, flags),
        PlayOptions(rounds, step_limit, seed, against),
        Display(trace, show_settings, json, gif),
    )


@app.command()
@on_interrupt("Interrupted. With --seconds, it stops by itself and gives what it has found.")
def solve(
    problem: Problem,
    method: Annotated[str, Option(help="exact, or factored: approximate, for rewards.")] = "exact",
    basis: Annotated[
        list[str] | None, Option(help="For factored: auto, atoms, pairs, triples or a conjunction.")
    ] = None,
    dead_end_penalty: Penalty = None,
    nature: Attitude = None,
    seconds: Annotated[float | None, Option(help="Stop then, and give the bounds.")] = None,
    memory: Annotated[float | None, Option(help="Megabytes; likewise.  [default: 2000]")] = None,
    out: Annotated[Path | None, Option(help="Write the policy to a .json or .dot file.")] = None,
    overrides: Overrides = None,
    json: Json = False,
    names: Names = None,
    problem_seed: ProblemSeed = 0,
    unit_costs: UnitCosts = False,
    size_limit: SizeLimit = None,
    widen: Widen = 0,
) -> None:
    """Find an optimal policy with a proof, or approximate the values of a large problem."""
    from thts_lab.solve import run_solve

    flags = {"seconds": seconds, "memory": memory, "dead_end_penalty": dead_end_penalty}
    source = ProblemSource(problem, names or [], problem_seed, unit_costs, size_limit, widen)
    run_solve(
        source,
        method,
        assignments(overrides, flags | {"nature": nature, "basis": basis}),
        out,
        json,
    )


@app.command()
def inspect(
    problem: Problem,
    action: Annotated[
        str | None,
        Option(metavar='"(NAME ARGS)"', help="Show this ground action's contexts and outcomes."),
    ] = None,
    json: Json = False,
    names: Names = None,
    problem_seed: ProblemSeed = 0,
    unit_costs: UnitCosts = False,
    size_limit: SizeLimit = None,
    widen: Widen = 0,
) -> None:
    """Show a problem's sizes, objective and dead-end hints, or one of its actions."""
    from thts_lab.inspection import run_inspect

    run_inspect(
        ProblemSource(problem, names or [], problem_seed, unit_costs, size_limit, widen),
        action,
        json,
    )


@app.command()
@on_interrupt("Interrupted. Once an epoch has ended, --out has the best network, for --resume.")
def train(
    out: Annotated[Path, Option(help="The checkpoint to write. Its log gets .csv added.")],
    problems: Annotated[
        list[str] | None,
        Argument(metavar="PROBLEMS", help="PPDDL files, or bundled ones such as cosanostra:1-5."),
    ] = None,
    seed: Annotated[int | None, Option(min=0, help="[default: 0]")] = None,
    config: Annotated[Path | None, Option(help="A TOML file of settings; flags win.")] = None,
    seconds: Annotated[float | None, Option(help="Train for this long at most.")] = None,
    resume: Annotated[Path | None, Option(help="Go on from this checkpoint.")] = None,
    validation: Annotated[
        list[str] | None,
        Option(metavar="PROBLEM", help="What chooses the checkpoint; may be repeated."),
    ] = None,
    plot: Annotated[Path | None, Option(help="Draw the curves: a .png, .svg or .pdf.")] = None,
    device: Annotated[str | None, Option(help="A torch device, or auto.  [default: cpu]")] = None,
    overrides: Overrides = None,
    names: Names = None,
    unit_costs: UnitCosts = False,
    widen: Widen = 0,
) -> None:
    """Train an ASNet on small problems of one domain."""
    from thts_lab.train import run_train

    flags = {
        "problems": problems or None,
        "names": names or None,
        "seed": seed,
        "seconds": seconds,
        "validation": validation or None,
        "device": device,
        "unit_costs": unit_costs or None,
        "widen": widen or None,
    }
    run_train(config, assignments(overrides, flags), out, resume, plot)


@app.command()
@on_interrupt("Interrupted. Finished rounds are kept, and the same command resumes.")
def experiment(
    config: Annotated[Path, Argument(metavar="CONFIG", help="A TOML file; see configs/.")],
    out: Annotated[
        Path, Option(metavar="DIR", help="For the results. Run again, it plays what is missing.")
    ],
    workers: Annotated[
        int | None, Option(min=1, help="Processes on this machine.  [default: the usable cores]")
    ] = None,
    scheduler: Annotated[
        str | None, Option(metavar="ADDRESS", help="Play on this Dask cluster instead.")
    ] = None,
    policies: Annotated[
        list[str] | None,
        Option("--policy", metavar="NAME=FILE", help="A checkpoint in place of the config's."),
    ] = None,
    planners: Annotated[
        list[str] | None,
        Option("--planner", metavar="NAME", help="Play only these now; patterns work."),
    ] = None,
    problems: Annotated[
        list[str] | None, Option("--problem", metavar="NAME", help="Likewise.")
    ] = None,
    rounds: Annotated[int | None, Option(min=1, help="Play only up to this round now.")] = None,
    retry_failed: Annotated[
        bool, Option("--retry-failed", help="Play again the rounds that crashed.")
    ] = False,
) -> None:
    """Play planners on problems, round after round, into a folder of results."""
    from thts_lab.experiments.run import Subset, run_experiment

    part = Subset(planners or [], problems or [], rounds, retry_failed)
    run_experiment(config, out, part, policies or [], workers, scheduler)


@app.command()
def report(
    folder: Annotated[Path, Argument(metavar="DIR", help="The results of thts experiment.")],
    baseline: Annotated[
        str | None,
        Option(metavar="NAME", help="The planner to compare with.  [default: the config's]"),
    ] = None,
    no_files: Annotated[bool, Option("--no-files", help="Only print; write nothing.")] = False,
    json: Json = False,
) -> None:
    """Turn an experiment's rounds into tables, plots and a web page."""
    from thts_lab.reports.command import run_report

    run_report(folder, baseline, not no_files, json)


@app.command()
def generate(
    spec: Annotated[
        str, Argument(metavar="NAME:SIZE", help="Such as tireworld:5 or tireworld:1-3.")
    ],
    seed: ProblemSeed = 0,
    problem_only: Annotated[bool, Option("--problem-only", help="Leave the domain out.")] = False,
) -> None:
    """Print a bundled domain and problem as PPDDL."""
    import envs

    name, sizes = envs.sizes(spec)
    texts = [envs.problem_text(name, size, seed) for size in sizes]
    print(*([] if problem_only else [envs.domain_text(name)]), *texts, sep="\n", end="")


def main() -> None:
    end_at_once_on_ctrl_c()
    atexit.register(gc.freeze)  # a last search for garbage would take a tenth of a second
    warnings.formatwarning = lambda message, *_, **__: f"Warning: {message}\n"
    try:
        app(prog_name="thts")
    except InputError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
