"""Each algorithm is only a named set of ingredients and constants; see `Settings` for the rest."""

from typing import Any

# The set-up of Shen, Trevizan, Toyer, Thiébaux and Xie (SoCS 2019).
_PUBLISHED = {"seconds": 10, "trials": 10_000, "dead_end_penalty": 500}
_UCT_STAR = _PUBLISHED | {"initialise": True}
_ROUND_LENGTH = 100

PRESETS: dict[str, dict[str, Any]] = {
    "auto": {
        "seconds": 0.1,
        "action_selection": "greedy",
        "outcome_selection": "unsolved",
        "initialise": True,
        "backup": "bellman",
        "recommendation": "safest",
        "merge": True,
        "grow": True,
        "retries": True,
        "prove": True,
        "forgetting": "where-it-pays",
        "dive_share": 0.1,
        "prior_values": True,
        "pruning": 0.15,
        "trust": "earned",
    },
    "uct": _PUBLISHED
    | {"simulation": "random", "backup": "monte-carlo", "trial_length": _ROUND_LENGTH},
    "dp-uct": _UCT_STAR | {"grow": True, "trial_length": _ROUND_LENGTH},
    "uct-star": _UCT_STAR,
    "simple-asnet": _UCT_STAR | {"action_selection": "simple-asnet", "influence": 50},
    "ranked-asnet": _UCT_STAR | {"action_selection": "ranked-asnet", "influence": 50},
    "max-asnet": _PUBLISHED | {"simulation": "max-asnet", "trial_length": _ROUND_LENGTH},
    "stochastic-asnet": _PUBLISHED
    | {"simulation": "stochastic-asnet", "trial_length": _ROUND_LENGTH},
    "policy": {"trials": 0, "dead_end_penalty": 500, "recommendation": "prior"},
}


def auto_for_model(graph: bool, has_prior: bool, has_critic: bool) -> dict[str, Any]:
    """What `auto` changes for a Python model, which has no heuristic to be greedy on."""
    common = {
        "action_selection": "puct" if has_prior else "ucb1",
        "scale_exploration": True,
        "grow": False,
        "trial_length": 0 if has_critic else _ROUND_LENGTH,
        "forgetting": "never",
        "prove": False,
        "dive_share": 0,
        "prior_values": False,
        "pruning": 0,
        "trust": "full",
    }
    tree = {
        "merge": False,
        "initialise": False,
        "outcome_selection": "probability",
        "simulation": "none" if has_critic else "random",
        "backup": "monte-carlo",
        "recommendation": "most-visited",
    }
    return common if graph else common | tree
