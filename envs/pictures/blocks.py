"""The blocks worlds: the state on the left, and the goal on the right."""

from __future__ import annotations

from collections.abc import Iterable

from envs.pictures.canvas import AMBER, BLUE, GREEN, GREY, INK, PALE, PAPER, RED, Canvas, Point
from envs.pictures.scene import Facts, Scene, those

_PITCH = 1.2  # from one column to the next
_TABLE = 0.8  # the height of its top


def draw(scene: Scene, canvas: Canvas) -> bool:
    """Each block has its own place on the table, so that nothing jumps between frames."""
    blocks, true = scene.objects, scene.true
    held = those(true, "holding")
    towers = _towers(true, _on_table(true) | held)
    if not blocks or sorted(block for tower in towers for block in tower) != sorted(blocks):
        return False
    lower_blocks = {lower for _, lower in scene.wanted["on"]}
    bases = _on_table(scene.wanted) | (lower_blocks - {upper for upper, _ in scene.wanted["on"]})
    goal = _towers(scene.wanted, sorted(bases, key=blocks.index))
    width, goal_width = _PITCH * len(blocks), _PITCH * max(len(goal), 1)
    ceiling = _TABLE + len(blocks) + 0.7
    canvas.fit(width + 1 + goal_width, ceiling)

    explosive = "no-destroyed" in scene.predicates
    wrecked = set(blocks) - those(true, "no-destroyed") if explosive else set()
    charged = those(true, "no-detonated")
    wanted, supports = _supports(scene.wanted), _supports(true)
    table = RED if explosive and not true["no-destroyed-table"] else GREY
    canvas.box((width / 2, _TABLE - 0.1), width, 0.2, table)
    for tower in towers:
        x, bottom = _PITCH * (blocks.index(tower[0]) + 0.5), _TABLE
        if tower[0] in held:
            bottom = ceiling - 0.4 - len(tower)
            canvas.line((x, ceiling), (x, ceiling - 0.5), 0.1, INK)
            canvas.box((x, ceiling - 0.38), 0.8, 0.12, INK)
        for level, block in enumerate(tower):
            placed = block in wanted and wanted[block] == supports.get(block)
            colour = RED if block in wrecked else GREEN if placed else BLUE
            _block(canvas, (x, bottom + level + 0.5), block, colour, PAPER)
            if block in charged:
                canvas.disc((x + 0.3, bottom + level + 0.8), 0.2, AMBER)

    canvas.label((width + 1 + goal_width / 2, 0.25), "goal", 0.42, GREY)
    for column, tower in enumerate(goal):
        x = width + 1 + _PITCH * (column + 0.5)
        if tower[0] in wanted:  # otherwise it may stand anywhere
            canvas.box((x, _TABLE - 0.1), _PITCH, 0.2, GREY)
        for level, block in enumerate(tower):
            _block(canvas, (x, _TABLE + level + 0.5), block, PALE, INK)
    return True


def _block(canvas: Canvas, centre: Point, name: str, colour: str, ink: str) -> None:
    canvas.box(centre, 0.96, 0.96, colour)
    canvas.label(centre, name, min(0.42, 1.4 / len(name)), ink)


def _on_table(facts: Facts) -> set[str]:
    return those(facts, "on-table", "ontable")


def _supports(facts: Facts) -> dict[str, str]:
    """What each block stands on. The table has no name."""
    return dict.fromkeys(_on_table(facts), "") | {pair[0]: pair[1] for pair in facts["on"]}


def _towers(facts: Facts, bases: Iterable[str]) -> list[list[str]]:
    above = {lower: upper for upper, lower in facts["on"]}
    towers = [[base] for base in bases]
    for tower in towers:
        while tower[-1] in above:
            tower.append(above.pop(tower[-1]))
    return towers
