"""Planning in a Gymnasium environment: by its model if it has one, and otherwise on copies."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from typing import Any, cast

import gymnasium
import numpy as np

from envs.environment import PPDDLEnv
from envs.models import CopiesModel, Square, TableModel, has_true_table
from envs.snapshots import Copier, Env, Hooks, is_passive, layers_of
from thts.errors import InputError, checked_seed
from thts.search.decision import Decision
from thts.search.guides import Batched, as_batched, weights
from thts.search.planner import Planner
from thts.search.prior import Prior

_GUIDES = ("prior", "value", "heuristic", "simulation")
_TRIALS_AHEAD = 200_000  # on a table, before the first step
_CHECKS = 4  # of a table against the environment's own step, at each decision


class Agent:
    """Takes the planner's keywords. Its functions are given observations in place of states."""

    def __init__(
        self,
        env: Env,
        *,
        save: Callable[[Env], Any] | None = None,
        restore: Callable[[Env, Any], object] | None = None,
        reseed: Callable[[Env, int], object] | None = None,
        **keywords: Any,
    ) -> None:
        self._actions = _actions_of(env)
        self._env, self._keywords = env, keywords
        self._hooks = _hooks(save, restore, reseed)
        self._copier = Copier(env, self._hooks, checked_seed(keywords.get("seed")))
        self._guides = {
            name: as_batched(name, guide)
            for name in _GUIDES
            if callable(guide := keywords.get(name)) and not isinstance(guide, Prior)
        }
        self._trusts_model = all(map(self._leaves_model_true, layers_of(env)[:-1]))
        self.decision: Decision | None = None  # the last
        self.reset()

    def reset(self) -> None:
        """Forgets all that it has searched. A new episode does not need this."""
        core = self._env.unwrapped
        self._source = self._model_source()
        if self._trusts_model and isinstance(core, PPDDLEnv):
            self._model: Any = core.task
            self.planner = self._planner(core.observation_of)
        elif self._trusts_model and has_true_table(self._env):
            self._model = TableModel(self._source)
            exact = {"action_selection": "greedy", "trial_length": 0} if self._is_plain() else {}
            self.planner = self._planner(lambda state: state.observation, **exact)
            if exact:
                self._solve_table()
        else:
            merge = bool(self._keywords.get("merge"))
            self._model = CopiesModel(self._env, self._copier, self._actions, merge)
            self.planner = self._planner(lambda state: state.observation)
            if self.planner.settings.initialise and not merge:
                raise InputError(
                    "On copies, an algorithm that initialises Q values needs merge=True. Without "
                    "that, use auto, uct, max-asnet or stochastic-asnet."
                )

    def act(self, observation: Any, info: Mapping[str, Any] | None = None) -> int:
        """The action to take in the environment's present state, which gave this observation."""
        if not all(getattr(layer, "has_reset", True) for layer in layers_of(self._env)):
            raise InputError("Call env.reset() before agent.act.")
        if self._model_source() is not self._source:  # a reset has drawn a new problem
            self.reset()
        core, model = self._env.unwrapped, self._model
        if isinstance(model, CopiesModel):
            if not self.planner.settings.merge:
                self.planner.reset()
            with self._copier.planning(), _unchanged(observation if self._hooks else None):
                self.decision = self.planner.decide(model.root(observation, info or {}))
        elif isinstance(model, TableModel):
            square = Square(int(vars(core)["s"]), False)
            self.decision = self.planner.decide(square)
            mask, chosen = (info or {}).get("action_mask"), cast(int, self.decision.action)
            is_allowed = mask is None or mask[chosen - self._actions.start]
            if not (is_allowed and self._steps_as_tabled(square, chosen)):
                self._trusts_model = False
                self.reset()
                return self.act(observation, info)
        else:
            self.decision = self.planner.decide(cast(PPDDLEnv, core).state)
        action: Any = self.decision.action
        if action is None:
            raise InputError("No action is allowed here. If the episode is over, call env.reset().")
        return int(getattr(action, "index", action))

    def _model_source(self) -> Any:
        core = self._env.unwrapped
        if isinstance(core, PPDDLEnv):
            return core.task
        has_table = self._trusts_model and "s" in vars(core)  # some set it only on a reset
        return vars(core).get("P") if has_table else None

    def _leaves_model_true(self, wrapper: Env) -> bool:
        """A wrapper of observations changes nothing, unless a function wants to see them."""
        only_observes = type(wrapper).step is gymnasium.ObservationWrapper.step
        return is_passive(wrapper) or (only_observes and not self._guides)

    def _is_plain(self) -> bool:
        return self._keywords.keys() <= {"seconds", "trials", "seed", "discount", "memory"}

    def _solve_table(self) -> None:
        left = _TRIALS_AHEAD
        for observation in self._model.table:
            left -= self.planner.decide(Square(observation, False), trials=max(left, 0)).trials

    def _steps_as_tabled(self, square: Square, action: Any) -> bool:
        """Some environments add to their table in `step`. One that cannot be copied is believed."""
        listed = [row[1:] for row in self._model.outcomes(square, action) if row[0]]
        with self._copier.planning():
            try:
                snapshot = self._copier.snapshot(self._env.unwrapped)
            except InputError:
                return True
            for _ in range(_CHECKS):
                env = self._copier.copy(snapshot)
                _, reward, terminated, *_ = env.step(action)
                if (Square(vars(env)["s"], bool(terminated)), reward) not in listed:
                    return False
        return True

    def _planner(self, observe: Callable[[Any], Any], **defaults: Any) -> Planner:
        adapted: dict[str, Any] = {name: self._adapted(name, observe) for name in self._guides}
        return Planner(self._model, **defaults | self._keywords | adapted)

    def _adapted(self, name: str, observe: Callable[[Any], Any]) -> Batched:
        guide, model, every = self._guides[name], self._model, self._actions
        is_task = not isinstance(model, TableModel | CopiesModel)

        def translated(state: Any, answer: Any) -> Any:
            if name == "simulation" and is_task and answer in every:
                return model.action_at(int(answer))
            if name != "prior":
                return answer
            if isinstance(answer, Mapping):
                answer = [answer.get(action, 0) for action in every]
            chances = weights(answer, len(every))
            return chances if is_task else chances[np.subtract(model.actions(state), every.start)]

        def answers(states: list[Any]) -> list[Any]:
            given = guide([observe(state) for state in states])
            return list(map(translated, states, given))

        # With hooks there is one environment, so there can be only one trial in flight.
        return Batched(answers, 1 if self._hooks else guide.size)


@contextmanager
def _unchanged(observation: object) -> Iterator[None]:
    """The real environment may write each observation into the array that the caller holds."""
    with ExitStack() as stack:
        if isinstance(observation, np.ndarray) and observation.flags.writeable:
            stack.callback(np.copyto, observation, observation.copy())
        yield


def _actions_of(env: object) -> range:
    if not isinstance(env, gymnasium.Env):
        raise InputError(f"Expected one Gymnasium environment, not {type(env).__name__}.")
    space = env.action_space
    if not isinstance(space, gymnasium.spaces.Discrete):
        kind = "continuous" if isinstance(space, gymnasium.spaces.Box) else "not Discrete"
        raise InputError(
            f"The action space {space} is {kind}, and the agent needs Discrete actions. "
            "gymnasium.wrappers.DiscretizeAction or your own ActionWrapper can provide them."
        )
    return range(int(space.start), int(space.start + space.n))


def _hooks(*given: Any) -> Hooks | None:
    if all(hook is None for hook in given):
        return None
    if not all(map(callable, given)):
        raise InputError(
            "Give save=, restore= and reseed= together, as functions. Without reseed, a restored "
            "environment would replay the real episode's random numbers."
        )
    return Hooks(*given)
