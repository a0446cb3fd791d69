"""A `(define (problem ...) ...)` to a Problem."""

from __future__ import annotations

from collections.abc import Mapping
from fractions import Fraction

from thts.ppddl.declarations import check_requirements, read_objects
from thts.ppddl.expressions import COST_OF_INCREASE, AmountError, bare_name, evaluate, read_amount
from thts.ppddl.grammar.conditions import read_condition
from thts.ppddl.grammar.initial import read_init
from thts.ppddl.lifted import Atom, Domain, Problem
from thts.ppddl.syntax import Group, Slip, read_sections
from thts.ppddl.vocabulary import Vocabulary

_SECTIONS = (":domain", ":requirements", ":objects", ":init", ":goal", ":goal-reward", ":metric")
_METRICS = {
    "reward": "maximize",
    "total-cost": "minimize",
    "goal-achieved": "maximize",
    "total-time": "minimize",
}


def domain_section(definition: Group) -> Group | None:
    """The problem's `(:domain NAME)`, if it has one."""
    for section in read_sections(definition, _SECTIONS)[":domain"]:
        section.require_length(2, "(:domain NAME)")
        return section
    return None


def read_problem(name: str, definition: Group, domain: Domain, slips: list[Slip]) -> Problem:
    sections = read_sections(definition, _SECTIONS)
    check_requirements(sections[":requirements"], slips)
    objects = read_objects(sections[":objects"], domain.supertypes, domain.constants, slips)
    vocabulary = Vocabulary(domain, objects, slips)
    atoms, choices, values, constraints = read_init(sections[":init"], 1, vocabulary)
    goal, goal_reward, metric = None, Fraction(0), None
    for section in sections[":goal"]:
        section.require_length(2, "(:goal CONDITION), with (and ...) round several")
        goal = read_condition(section, 1, vocabulary, {})
    for section in sections[":goal-reward"]:
        goal_reward = _goal_reward(section, vocabulary, values)
    for section in sections[":metric"]:
        metric = _metric(section, has_goal=goal is not None)
    return Problem(
        name, domain, objects, atoms, values, goal, choices, goal_reward, metric, constraints
    )


def _goal_reward(
    section: Group, vocabulary: Vocabulary, values: Mapping[Atom, Fraction]
) -> Fraction:
    section.require_length(2, "(:goal-reward NUMBER)")
    try:
        return evaluate(read_amount(section, 1, vocabulary, {}, "a number"), values)
    except AmountError as error:
        raise section.error(str(error), 1) from None


def _metric(section: Group, has_goal: bool) -> str:
    name = bare_name(section[2]) if len(section) == 3 else ""
    if name not in _METRICS or section[1] != _METRICS[name]:
        known = ", ".join(f'"{sense} ({quantity})"' for quantity, sense in _METRICS.items())
        raise section.error(f"This :metric is not supported. Choose from: {known}.", 1)
    if name not in COST_OF_INCREASE and not has_goal:
        raise section.error(f"({name}) means nothing without a :goal.", 2)
    return name
