"""The ingredients of a trial (Keller and Helmert, 2013), one in each module."""

from typing import Literal

from pydantic.dataclasses import dataclass


@dataclass(frozen=True)
class SelectionRule:
    score: str  # "module:function"; see `selection_rules`
    prior: Literal["unread", "optional", "needed"] = "optional"  # "unread" saves asking it
    tries_each_action: bool = True  # before it compares them


_BUILT_IN = "thts.search.ingredients.selection_rules"
SELECTION_RULES = {
    "ucb1": SelectionRule(f"{_BUILT_IN}:ucb1", prior="unread"),
    "simple-asnet": SelectionRule(f"{_BUILT_IN}:simple_asnet", prior="needed"),
    "ranked-asnet": SelectionRule(f"{_BUILT_IN}:ranked_asnet", prior="needed"),
    "greedy": SelectionRule(f"{_BUILT_IN}:greedy", prior="unread"),
    "puct": SelectionRule(f"{_BUILT_IN}:puct", tries_each_action=False),
    "custom": SelectionRule(""),  # the user's own; see `custom`
}
