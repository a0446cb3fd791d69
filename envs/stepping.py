"""The compiled step of any number of episodes. The single environment has one."""

from thts.compiled.entries import Entry
from thts.compiled.kernels import inline, kernel
from thts.compiled.machine import copy_words, uniform
from thts.compiled.pointers import window
from thts.compiled.records import Bytes, Floats, Ints, Record, Words, record
from thts.heuristics.relaxed_reachability import WIDTH, DeadEndDetector, add_state, dead_ends_among
from thts.model.applicability import holds, list_applicable
from thts.model.operators import Operators
from thts.model.successors import SAMPLE, Step, apply

RESTART = -1  # in place of an action: draw a start
RESTART_HERE = -2  # start in the state that is already there

TERMINATED, TRUNCATED, GOAL, DEAD_END, INAPPLICABLE = range(5)
FLAG_COUNT = 5


@record
class EpisodeBatch(Record):
    operators: Operators
    step: Step
    certain: Words  # the atoms true in every start
    uncertain: bool  # the next two are set
    opening: Operators  # one action, which draws the rest of the start
    opening_step: Step
    proves: bool  # the next is set
    detector: DeadEndDetector
    listed: Ints  # room for the applicable actions

    step_limit: int
    goal_reward: float
    dead_end_penalty: float
    inapplicable_cost: float

    has_random_nature: bool  # each start draws its own probabilities
    is_supplied: bool  # Python supplies each step's successor and cost
    nature_seeds: Words  # [episode]
    successors: Words  # [episode, word]
    costs: Floats  # [episode]

    actions: Words  # [episode] what to do next
    states: Words  # [episode, word]
    steps: Words  # [episode]
    rewards: Floats  # [episode]
    flags: Bytes  # [episode, flag]
    masks: Bytes  # [episode, action]


@Entry
def advance(batch: EpisodeBatch, seed: int) -> None:
    batch.step.random.counter = seed
    count = len(batch.actions)
    for first in range(0, count, WIDTH):
        width, undecided = min(WIDTH, count - first), 0
        for lane in range(width):
            _move(batch, first + lane)
            if _find_actions(batch, first + lane) and batch.proves:
                add_state(batch.detector, lane, _state(batch, first + lane))
                undecided |= 1 << lane
        lost = dead_ends_among(batch.detector, undecided) if undecided else 0
        for lane in range(width):
            _flags(batch, first + lane)[DEAD_END] |= lost >> lane & 1
            _mark_ending(batch, first + lane)


@inline
def _state(batch: EpisodeBatch, episode: int) -> Words:
    return window(batch.states, episode * len(batch.certain), len(batch.certain))


@inline
def _flags(batch: EpisodeBatch, episode: int) -> Bytes:
    return window(batch.flags, episode * FLAG_COUNT, FLAG_COUNT)


@kernel
def _move(batch: EpisodeBatch, episode: int) -> None:
    operators, action = batch.operators, batch.actions[episode]
    state, flags = _state(batch, episode), _flags(batch, episode)
    batch.rewards[episode], flags[INAPPLICABLE] = 0.0, 0
    batch.steps[episode] = 0 if action < 0 else batch.steps[episode] + 1
    if action < 0 and batch.has_random_nature:
        batch.nature_seeds[episode] = 1 + int(uniform(batch.step.random) * 2**53)
    batch.step.nature_seed = batch.nature_seeds[episode]
    if action == RESTART and batch.uncertain:
        batch.opening_step.nature_seed = batch.step.nature_seed
        _sample(batch.opening, 0, batch.certain, batch.opening_step, state)
    elif action == RESTART:
        copy_words(batch.certain, state)
    elif action == RESTART_HERE or flags[GOAL] or flags[DEAD_END]:
        pass
    elif holds(operators, action, state):
        if batch.is_supplied:
            copy_words(window(batch.successors, episode * len(state), len(state)), state)
            batch.step.cost = batch.costs[episode]
        else:
            _sample(operators, action, state, batch.step, state)
        batch.rewards[episode] -= batch.step.cost
        if batch.goal_reward and holds(operators, operators.goal, state):
            batch.rewards[episode] += batch.goal_reward
    else:
        flags[INAPPLICABLE] = 1
        batch.rewards[episode] -= batch.inapplicable_cost


@kernel
def _sample(operators: Operators, action: int, state: Words, step: Step, target: Words) -> None:
    step.scripted = SAMPLE
    apply(operators, action, state, step)
    copy_words(step.successor, target)


@kernel
def _find_actions(batch: EpisodeBatch, episode: int) -> bool:
    """Finds the applicable actions, and tells whether there are any."""
    operators, listed = batch.operators, batch.listed
    state, flags = _state(batch, episode), _flags(batch, episode)
    mask = window(batch.masks, episode * len(listed), len(listed))
    for action in range(len(mask)):
        mask[action] = 0
    flags[GOAL] = holds(operators, operators.goal, state)
    count = 0 if flags[GOAL] else list_applicable(operators, state, listed)
    for position in range(count):
        mask[listed[position]] = 1
    flags[DEAD_END] = count == 0 and not flags[GOAL]
    return count > 0


@inline
def _mark_ending(batch: EpisodeBatch, episode: int) -> None:
    """A reset cannot report an ending, so a start that is one ends with its first step."""
    flags, stepped = _flags(batch, episode), batch.actions[episode] >= 0
    if stepped and flags[DEAD_END] and not flags[TERMINATED]:
        batch.rewards[episode] -= batch.dead_end_penalty
    flags[TERMINATED] = stepped and flags[GOAL] + flags[DEAD_END] > 0
    flags[TRUNCATED] = not flags[TERMINATED] and batch.steps[episode] >= batch.step_limit
