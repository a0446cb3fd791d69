"""A domain from operators built in Python."""

from collections.abc import Iterable, Mapping

from thts.model.loading import Domain
from thts.ppddl.strips import Operator, make_domain


def build_domain(
    operators: Iterable[Operator],
    *,
    constants: Mapping[str, str] | None = None,
    name: str = "unnamed",
) -> Domain:
    """Its `task` method makes tasks. `constants` gives types to objects that the operators name."""
    return Domain(make_domain(operators, constants or {}, name))
