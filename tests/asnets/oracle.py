"""An ASNet written straight from its definition: one module at a time, in double precision.

It shares with the code under test only the numbering of the weights and the heuristic's marks.
"""

from collections import defaultdict

import numpy as np

from asnets.features import FEATURES, encode_all, make_coder
from asnets.signature import canonical_form
from thts.ppddl.lifted import Atom
from thts.ppddl.walk import literals


def features_of(task, state, name):
    """[action, feature]"""
    words = np.frombuffer(state.bits, np.int64)[None].copy()
    return FEATURES[name].table()[encode_all(make_coder(task, name), words)[0]]


def matching(task, pattern):
    """A quantified slot stands for each atom that can be true, or else for one false atom."""
    if "*" not in pattern.arguments:
        return [pattern]
    atoms = [
        atom
        for atom in task.grounding.atoms.number
        if atom.name == pattern.name
        and all(p in ("*", a) for p, a in zip(pattern.arguments, atom.arguments, strict=True))
    ]
    first = task.grounding.objects.names[0]
    return atoms or [Atom(pattern.name, tuple(first if p == "*" else p for p in pattern.arguments))]


def goal_flags(task):
    """Only for conjunctions of literals, which may be universally quantified."""
    flags = {}
    for literal in literals(task.problem.goal) if task.has_goal else ():
        pattern = tuple("*" if term[0] == "?" else term for term in literal.atom.arguments)
        for atom in matching(task, Atom(literal.atom.name, pattern)):
            flags[atom] = 1 if literal.positive else -1
    return flags


def elu(x):
    return np.where(x > 0, x, np.expm1(np.minimum(x, 0)))


def outputs(prior, task, state):
    """The probability of each applicable action, and the risk."""
    weights = {name: array.astype(float) for name, array in prior.weights.items()}
    schemas = {s.name: s for s in sorted(task.problem.domain.schemas, key=lambda s: s.name)}
    links = [(name, slot) for name in schemas for slot in canonical_form(schemas[name])[0]]
    predicates = sorted({slot.predicate for _, slot in links})
    actions = [task.action_at(index) for index in range(task.operators.action_count)]

    related = {}  # action -> link -> propositions
    for action in actions:
        schema = schemas[action.name]
        given = dict(zip((p.name for p in schema.parameters), action.arguments, strict=True))
        bound = {f"?{i}": given[name] for i, name in enumerate(canonical_form(schema)[1])}
        related[action] = {
            link: matching(task, Atom(s.predicate, tuple(bound.get(t, t) for t in s.arguments)))
            for link, (name, s) in enumerate(links)
            if name == action.name
        }
    pools = defaultdict(list)  # (proposition, link) -> actions
    for action in actions:
        for link, atoms in related[action].items():
            for atom in atoms:
                pools[atom, link].append(action)
    propositions = {atom for atom, _ in pools}

    def module(name, kind, own, read):
        total = own @ weights[f"{name}_own"][kind] + weights[f"{name}_bias"][kind]
        return total + sum(read[link] @ weights[f"{name}_links"][link] for link in read)

    def action_module(layer, action, own, below):
        read = {
            link: np.max([below[atom] for atom in atoms], axis=0)
            for link, atoms in related[action].items()
        }
        return module(f"action_{layer}", list(schemas).index(action.name), own, read)

    def proposition_module(layer, atom, own, below):
        read = {}
        for link, (_, slot) in enumerate(links):
            if slot.predicate == atom.name:
                pool = [below[action] for action in pools[atom, link]]
                read[link] = np.max(pool, axis=0) if pool else np.full(16, -1.0)
        return module(f"proposition_{layer}", predicates.index(atom.name), own, read)

    true, goal = set(task.atoms(state)), goal_flags(task)
    inputs = {atom: [str(atom) in true, goal.get(atom, 0)] for atom in propositions}
    features = features_of(task, state, prior.architecture.features)
    of_action = {a: action_module(0, a, features[a.index], inputs) for a in actions}
    of_atom = {atom: np.zeros(0) for atom in propositions}
    for layer in range(prior.architecture.layers):
        of_action = {action: elu(total) for action, total in of_action.items()}
        of_atom = {p: elu(proposition_module(layer, p, of_atom[p], of_action)) for p in of_atom}
        of_action = {a: action_module(layer + 1, a, of_action[a], of_atom) for a in actions}

    applicable = task.applicable(state)
    logits = np.array([of_action[action][0] for action in applicable])
    odds = np.exp(logits - logits.max())
    counted = [of_action[action][1] for action in actions if features[action.index][1]]
    risk = np.log1p(np.exp(np.array(counted) - 4)).sum()
    return dict(zip(applicable, odds / odds.sum(), strict=True)), risk
