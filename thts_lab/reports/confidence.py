"""Means, shares and paired differences, with 95% intervals."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from thts_lab.summary import Z, t_interval, wilson_interval

Values = NDArray[np.float64]  # one for each round; NaN where the round does not count


@dataclass(frozen=True)
class Estimate:
    mean: float
    count: int  # of rounds, or of pairs
    low: float | None = None
    high: float | None = None

    @property
    def excludes_zero(self) -> bool:
        return (self.low or 0) > 0 or (self.high or 0) < 0


def mean(values: Values) -> Estimate | None:
    values = values[~np.isnan(values)]
    if len(values) < 2:
        return Estimate(float(values[0]), 1) if len(values) else None
    values.sort()  # so that the order of the rows cannot change the last digits
    centre, deviation = float(values.mean()), float(values.std(ddof=1))
    return Estimate(centre, len(values), *t_interval(centre, deviation, len(values)))


def share(goals: int, count: int) -> Estimate | None:
    return Estimate(goals / count, count, *wilson_interval(goals, count)) if count else None


def paired_share(differences: Values) -> Estimate | None:
    """Bonett and Price's interval, which keeps a width when all the pairs agree, unlike t's.

    With p = (wins + 1) / (n + 2) and q = (losses + 1) / (n + 2), it is
    p - q ± z sqrt((p + q - (p - q)²) / (n + 2)).
    """
    if not (count := len(differences)):
        return None
    wins, losses = int((differences > 0).sum()), int((differences < 0).sum())
    centre = (wins - losses) / (count + 2)
    radius = Z * (((wins + losses + 2) / (count + 2) - centre**2) / (count + 2)) ** 0.5
    low, high = max(centre - radius, -1.0), min(centre + radius, 1.0)
    return Estimate((wins - losses) / count, count, low, high)


def subtract(ours: Values, theirs: Values) -> Values:
    """The same costs added in another order differ by rounding, which is no difference."""
    return np.where(np.isclose(ours, theirs, rtol=1e-12, atol=0), 0.0, ours - theirs)
