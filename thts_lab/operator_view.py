"""One ground action for `thts inspect`: as plain data, and that data as indented text."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

import thts
from thts.model.context_trees import (
    CHANGE_SET_LIMIT,
    CONTEXT_LIMIT,
    Split,
    Tree,
    TreeTooLarge,
    context_tree,
)
from thts.model.description import Part, describe, spelled

Data = dict[str, Any]


def operator_report(task: thts.Task, action: thts.Action) -> Data:
    whole = describe(task, action)
    report = {
        "name": action.name,
        "arguments": list(action.arguments),
        "precondition": spelled(whole.condition),
        "effect": _part(whole._replace(condition=())),
        "discounted": task.discounted,
        "fair": task.fair,
        "imprecise": task.operators.is_imprecise and bool(task.operators.is_open[action.index]),
    }
    contexts = None
    # Bounds on merged outcomes would overstate nature's freedom.
    if task.fair or not report["imprecise"]:
        with suppress(TreeTooLarge):
            contexts = _tree(context_tree(whole))
    return report | {"contexts": contexts}


def _changes(adds: Iterable[str], deletes: Iterable[str], cost: float) -> Data:
    return {"add": sorted(adds), "delete": sorted(deletes), "cost": cost}


def _part(part: Part) -> Data:
    return {
        "when": spelled(part.condition) if part.condition else None,
        **_changes(part.adds, part.deletes, part.cost),
        "parts": [_part(inner) for inner in part.parts],
        "choices": [
            [
                {"probability": p.nominal, "bounds": [p.lower, p.upper], **_part(branch)}
                for p, branch in choice
                if not branch.is_idle or any(other.lower < other.upper for other, _ in choice)
            ]
            for choice in part.choices
        ],
    }


def _tree(tree: Tree) -> Data:
    if isinstance(tree, Split):
        return {"atom": tree.atom, "true": _tree(tree.if_true), "false": _tree(tree.if_false)}
    likeliest_first = sorted((tree or {}).items(), key=lambda outcome: -outcome[1])
    return {"outcomes": [{"probability": p, **_changes(*change)} for change, p in likeliest_first]}


def operator_lines(report: Data) -> Iterator[str]:
    yield f"({' '.join([report['name'], *report['arguments']])})"
    precondition = report["precondition"]
    yield f"Precondition: {'none' if precondition == spelled(()) else precondition}"
    if report["contexts"] is None:
        size = f"Its tree has over {CONTEXT_LIMIT} contexts or {CHANGE_SET_LIMIT:,} change sets."
        reason = "It is imprecise." if report["imprecise"] and not report["fair"] else size
        yield f"{reason} These parts happen independently:"
        yield from _indented(_part_lines(report["effect"], report["discounted"]))
    else:
        yield from _tree_lines(report["contexts"], report["discounted"])


def _indented(lines: Iterable[str]) -> Iterator[str]:
    return (f"  {line}" for line in lines)


def _change_text(change: Data, as_reward: bool) -> str:
    words = [f"{verb} {' '.join(change[verb])}" for verb in ("add", "delete") if change[verb]]
    if cost := change["cost"]:
        words.append(f"reward {-cost:g}" if as_reward else f"cost {cost:g}")
    return "; ".join(words)


def _tree_lines(tree: Data, as_reward: bool) -> Iterator[str]:
    if "atom" in tree:
        yield f"if {tree['atom']}"
        yield from _indented(_tree_lines(tree["true"], as_reward))
        yield f"if (not {tree['atom']})"
        yield from _indented(_tree_lines(tree["false"], as_reward))
    elif not tree["outcomes"]:
        yield "not applicable"
    else:
        shares = [f"{outcome['probability']:.6g}" for outcome in tree["outcomes"]]
        width = max(map(len, shares))
        for share, outcome in zip(shares, tree["outcomes"], strict=True):
            yield f"{share:<{width}}  {_change_text(outcome, as_reward) or 'no change'}"


def _part_lines(part: Data, as_reward: bool) -> list[str]:
    own = _change_text(part, as_reward)
    lines = [own] if own else []
    for inner in part["parts"]:
        lines += _under(f"if {inner['when']}", _part_lines(inner, as_reward))
    for choice in part["choices"]:
        branches = [
            line
            for branch in choice
            for line in _under(
                _chance_text(branch), _part_lines(branch, as_reward) or ["no change"]
            )
        ]
        is_open = any(len(set(branch["bounds"])) > 1 for branch in choice)
        heading = "exactly one of" if is_open else "at most one of"
        lines += branches if len(choice) == 1 else _under(heading, branches)
    return lines


def _chance_text(branch: Data) -> str:
    (lower, upper), nominal = branch["bounds"], branch["probability"]
    if lower == upper:
        return f"with probability {nominal:.6g}"
    return f"with probability {lower:.6g} to {upper:.6g} (nominally {nominal:.6g})"


def _under(heading: str, lines: list[str]) -> list[str]:
    return [f"{heading}: {lines[0]}"] if len(lines) == 1 else [f"{heading}:", *_indented(lines)]
