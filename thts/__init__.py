"""An online planner for probabilistic problems.

Names are imported on first use, so that the command line starts without Numba.
"""

from typing import TYPE_CHECKING

from thts.lazy import lazy_names

if TYPE_CHECKING:
    from thts.adversary import Adversary as Adversary
    from thts.errors import InputError as InputError
    from thts.heuristics.estimator import estimate as estimate
    from thts.model.loading import Domain as Domain
    from thts.model.loading import build_domain as build_domain
    from thts.model.loading import load as load
    from thts.model.loading import load_domain as load_domain
    from thts.model.loading import loads as loads
    from thts.model.task import Action as Action
    from thts.model.task import State as State
    from thts.model.task import Task as Task
    from thts.ppddl.from_python.probabilities import intervals_from_counts as intervals_from_counts
    from thts.ppddl.strips import Change as Change
    from thts.ppddl.strips import Context as Context
    from thts.ppddl.strips import Operator as Operator
    from thts.rounds import Round as Round
    from thts.rounds import play as play
    from thts.search.decision import Decision as Decision
    from thts.search.guides import batched as batched
    from thts.search.planner import Planner as Planner
    from thts.search.settings import Settings as Settings
    from thts.solvers.exact import Solution as Solution
    from thts.solvers.factored.solution import FactoredSolution as FactoredSolution
    from thts.solvers.methods import solve as solve

__all__, __getattr__ = lazy_names(__file__)
