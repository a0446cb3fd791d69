"""How large a ground task may be.

The limit is on one schema or quantifier. Many large ones, or one with a long effect, could still
fill memory, so they also share quotas that are multiples of it.
"""

from collections import Counter
from numbers import Integral

from thts.errors import InputError

SIZE_LIMIT = 3_000_000


class Quota:
    """An `origin` is a schema's name, or the keyword of a section of the problem."""

    def __init__(self, total: float, unit: str) -> None:
        self._total = total
        self._left = total
        self._unit = unit
        self._spent: Counter[str] = Counter()

    def check(self, origin: str, count: int) -> None:
        if count > self._left:
            ((largest, _),) = (self._spent + Counter({origin: count})).most_common(1)
            raise _refusal(
                f"Grounding needs more than {self._total:,.0f} {self._unit} in all, "
                f'and "{largest}" has the most.'
            )

    def spend(self, origin: str, count: int) -> None:
        self.check(origin, count)
        self._spent[origin] += count
        self._left -= count


class SizeLimit:
    def __init__(self, instances: int) -> None:
        if not (isinstance(instances, int | float | Integral) and instances >= 1):
            raise InputError(f"The size limit must be a number, 1 or more, not {instances!r}.")
        self._instances: float = instances
        # A row is a Python tuple, and takes far more memory than an entry of an array.
        self.rows: Quota = Quota(1.2 * instances, "reachable atoms and actions")
        self.entries: Quota = Quota(10 * instances, "actions, literals and effects")

    def check(self, origin: str, instances: int) -> None:
        if instances > self._instances:
            raise _refusal(f'Grounding "{origin}" needs more than {self._instances:,} instances.')


def _refusal(reason: str) -> InputError:
    return InputError(f"{reason} Raise the limit with size_limit= or --size-limit.")
