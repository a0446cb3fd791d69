"""The time limit of a long run, such as training, and the shares of it that its phases get."""

import math
from dataclasses import dataclass, replace

from thts.compiled.timing import running_clock


class OutOfTime(Exception):
    """Ends the phase whose deadline has passed. What it has finished stands."""


@dataclass(frozen=True)
class Deadline:
    at: float = math.inf  # on the clock of `now`
    limit: float = math.inf  # the seconds of the whole run

    @staticmethod
    def now() -> float:
        """It stands still while code is compiled, or a machine's first run would learn nothing."""
        return running_clock()

    @classmethod
    def after(cls, seconds: float | None) -> "Deadline":
        return cls() if seconds is None else cls(cls.now() + seconds, seconds)

    def seconds_left(self) -> float | None:
        """As a planner takes them: None for no limit."""
        return None if self.at == math.inf else max(0.0, self.at - self.now())

    def has_passed(self) -> bool:
        return self.now() >= self.at

    def check(self) -> float:
        """Gives the seconds left, if there are any."""
        if (left := self.at - self.now()) <= 0:
            raise OutOfTime
        return left

    def share(self, fraction: float) -> "Deadline":
        """That fraction of the whole run from now, if it is sooner."""
        return replace(self, at=min(self.at, self.now() + fraction * self.limit))

    def halfway(self) -> "Deadline":
        return replace(self, at=min(self.at, (self.now() + self.at) / 2))

    def earlier(self, seconds: float) -> "Deadline":
        return replace(self, at=self.at - seconds)


NEVER = Deadline()
