"""Interval models in the PRISM language: translated from a task, or written directly for both."""

import thts
from thts.model.description import AnyOf, describe
from thts.model.operators import tests_of

_STEPS = 'rewards "steps" true : 1; endrewards'


def translated(task):
    """A boolean for each atom. No two choices of an action may happen together."""
    names = {str(atom): f"a{n}" for n, atom in enumerate(task.grounding.atoms.fluent)}

    def condition(tests):
        parts = [
            f"({'|'.join(map(condition, test.options))})"
            if isinstance(test, AnyOf)
            else "!" * (not test.value) + names[test.atom]
            for test in tests
        ]
        return f"({'&'.join(parts)})" if parts else "true"

    def flat(part, above=()):
        yield (tests := above + part.condition), part
        for inner in part.parts:
            yield from flat(inner, tests)

    def update(*parts):
        pieces = [piece for part in parts for piece in flat(part._replace(condition=()))]
        new = {}
        for value, side in (("false", "deletes"), ("true", "adds")):
            for tests, piece in pieces:
                for name in map(names.get, getattr(piece, side)):
                    old = new.get(name, name)
                    new[name] = f"({condition(tests)}?{value}:{old})" if tests else value
        return "&".join(f"({name}'={value})" for name, value in new.items()) or "true"

    goal = "&".join(
        "!" * (t % 2) + f"a{t // 2}" for t in tests_of(task.operators, task.operators.goal)
    )
    true = set(task.atoms(task.initial_state))
    lines = [f"{name} : bool init {str(atom in true).lower()};" for atom, name in names.items()]
    for index in range(task.operators.action_count):
        action = describe(task, task.action_at(index))
        effect, guard = action._replace(condition=()), f"{condition(action.condition)}&!({goal})"
        choices = [(tests, choice) for tests, part in flat(effect) for choice in part.choices]
        for tests, choice in choices:
            branches = (f"[{p.lower},{p.upper}]:{update(effect, branch)}" for p, branch in choice)
            lines.append(f"[] {guard}&{condition(tests)} -> {' + '.join(branches)};")
        if all(tests for tests, _ in choices):
            neither = "".join(f"&!{condition(tests)}" for tests, _ in choices)
            lines.append(f"[] {guard}{neither} -> {update(effect)};")
    return _program(lines, goal)


def _program(lines, goal):
    return "\n".join(["mdp", "module m", *lines, "endmodule", f'label "goal" = {goal};', _STEPS])


def grid(size, has_pits):
    """From one corner to the other, with slips to either side. Every cell matters."""
    last, cells = size - 1, range(size)
    pit = f"mod(7*x+13*y+5,29)=0&x+y<{2 * last}" if has_pits else "false"
    pits = [(x, y) for x in cells for y in cells if (7 * x + 13 * y + 5) % 29 == 0]
    pits = [cell for cell in pits if has_pits and cell != (last, last)]
    lines, actions = [f"x : [0..{last}];", f"y : [0..{last}];"], []
    for main, side in ("xy", "yx"):
        for way, back in (("up", "down"), ("down", "up")):
            moves = [("0.6 0.8", main, way), ("0.1 0.2", side, way), ("0.1 0.2", side, back)]
            steps = {"up": f"min({{0}}+1,{last})", "down": "max({0}-1,0)"}
            branches = (
                f"[{p.replace(' ', ',')}]:({axis}'={steps[to].format(axis)})"
                for p, axis, to in moves
            )
            lines.append(f"[] !({pit})&x+y<{2 * last} -> {' + '.join(branches)};")
            tests = " ".join(f"({to} ?{axis} ?{axis}-{to})" for _, axis, to in moves)
            effects = " ".join(
                f"({p}) (and (not ({axis} ?{axis})) ({axis} ?{axis}-{to}))" for p, axis, to in moves
            )
            actions.append(
                f"(:action {main}-{way} "
                f":parameters (?x ?y {' '.join(f'?{axis}-{to}' for _, axis, to in moves)}) "
                f":precondition (and (x ?x) (y ?y) (not (pit ?x ?y)) {tests}) "
                f":effect (imprecise {effects}))"
            )
    facts = [f"(up n{n} n{min(n + 1, last)}) (down n{n} n{max(n - 1, 0)})" for n in cells]
    facts += [f"(pit n{x} n{y})" for x, y in pits]
    task = thts.loads(
        "(define (domain grid) (:predicates (x ?n) (y ?n) (pit ?x ?y) (up ?a ?b) (down ?a ?b))"
        f"{' '.join(actions)})",
        f"(define (problem grid-{size}{'-pits' * has_pits}) (:domain grid) "
        f"(:objects {' '.join(f'n{n}' for n in cells)}) (:init (x n0) (y n0) {' '.join(facts)}) "
        f"(:goal (and (x n{last}) (y n{last}))))",
    )
    return task, _program(lines, f"x={last}&y={last}")
