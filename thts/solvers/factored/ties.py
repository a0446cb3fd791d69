"""Choices that happen together, and that named probabilities tie.

An adversary that chose freely in each would be stronger than the problem allows, and the value
would be no upper bound. So those that read one name go to the same end of its interval, and those
that are tied in any other way stay nominal. Nature is allowed both.
"""

from collections.abc import Sequence

from thts.model.operators import Operators, corners_of


def family_of(operators: Operators, choice: int) -> int:
    """Choices of one family are tied. It is 0 for a choice that reads no name."""
    return operators.credal_sets[operators.credal[choice]].family


def can_move_together(operators: Operators, choices: Sequence[int]) -> bool:
    """Whether their first corners are one assignment of the names, and their second another."""
    rows = [operators.credal_sets[number] for number in set(operators.credal[choices].tolist())]
    if not all(row.is_segment for row in rows):
        return False
    # A choice cuts a name's interval short where one of its branches would fall below 0.
    corners = [corners_of(operators, row) for row in rows]
    shapes = {tuple(sorted(map(tuple, ends.T.tolist()))) for ends in corners}
    return len(shapes) == 1 or all(ends.all() for ends in corners)
