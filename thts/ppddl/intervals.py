"""Intervals on the branches of one choice, in exact arithmetic."""

from collections.abc import Sequence
from fractions import Fraction
from typing import NamedTuple

from thts.ppddl.expressions import ROUNDING, AmountError

ZERO, ONE = Fraction(0), Fraction(1)

Bounds = tuple[Fraction, Fraction]


class Box(NamedTuple):
    """The distributions between two bounds, each of which some distribution reaches."""

    lower: tuple[Fraction, ...]
    upper: tuple[Fraction, ...]

    @property
    def left(self) -> Fraction:
        """To share out, once every branch has its least."""
        return 1 - sum(self.lower, ZERO)

    @property
    def centre(self) -> tuple[Fraction, ...]:
        """The distribution that lies equally far up every interval."""
        room = sum(self.upper, ZERO) - sum(self.lower, ZERO)
        height = self.left / room if room else ZERO
        return tuple(low + height * (high - low) for low, high in zip(*self, strict=True))


def tightened(bounds: Sequence[Bounds], rounding: Fraction = ROUNDING) -> Box:
    """For branches of which exactly one happens."""
    for low, high in bounds:
        if not 0 <= low <= high <= 1:
            fault = "has its bounds reversed" if low > high else "must lie between 0 and 1"
            raise AmountError(f"The interval {spelled((low, high))} {fault}.")
    least, most = (sum(side, ZERO) for side in zip(*bounds, strict=True))
    if 1 < least <= 1 + rounding or 1 > most >= 1 - rounding:
        only = tuple(low / least if least > 1 else high / most for low, high in bounds)
        return Box(only, only)
    if least > 1 or most < 1:
        side, total = ("lower", least) if least > 1 else ("upper", most)
        raise AmountError(
            f"No distribution fits: the {side} bounds add up to {float(total):.15g}, which is "
            f"{'more' if least > 1 else 'less'} than 1."
        )
    return Box(
        tuple(max(low, 1 - (most - high)) for low, high in bounds),
        tuple(min(high, 1 - (least - low)) for low, high in bounds),
    )


def with_leftover(bounds: Sequence[Bounds]) -> Box:
    """As `imprecise` is read. The last branch is no change, which exhaustive ones rule out."""
    exhaustive = len(bounds) > 1 and sum(high for _, high in bounds) >= 1 - ROUNDING
    return tightened([*bounds, (ZERO, ZERO if exhaustive else ONE)])


def widened(shares: Sequence[Fraction], margin: Fraction) -> Box:
    """What is impossible or certain stays so."""
    return tightened(
        [(max(ZERO, p - margin), min(ONE, p + margin)) if 0 < p < 1 else (p, p) for p in shares]
    )


def spelled(bounds: Sequence[Fraction | float]) -> str:
    return "({:.12g} {:.12g})".format(*map(float, bounds))
