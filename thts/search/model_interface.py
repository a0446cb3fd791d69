"""The model, as kernels see it. This is the only module that asks which kind it is.

A ground task is inlined. Any other model is a table of plug-ins, and its state is one word: a
number, followed by 16 bits that count its actions. An action is known by its position among them,
so the kernel can list actions and see terminal states without a call.

An action's outcomes are listed if they are few, and otherwise sampled. Sample k of every action in
one state meets the same random numbers, so that actions differ only by what they do.
"""

from thts.compiled.entries import PlugIn, call
from thts.compiled.kernels import inline, kernel
from thts.compiled.records import Floats, Ints, Record, Words, record
from thts.model.applicability import holds, list_applicable
from thts.model.operators import Operators
from thts.model.successors import (
    OUTCOME_LIMIT,
    SAMPLE,
    SAMPLE_ALIKE,
    Step,
    apply,
    does_nothing,
    has_more_outcomes_than,
)
from thts.search.common.configuration import Steering
from thts.search.common.meter import Meter
from thts.search.robust.tree_builder import TreeBuilder, add_leaf, add_listed, add_sample

ACTION_BITS = 16
MOST_ACTIONS = (1 << ACTION_BITS) - 1
LISTED_PER_SAMPLE = 32  # outcomes are listed up to this many times the number of samples
MOST_SAMPLES = OUTCOME_LIMIT // LISTED_PER_SAMPLE

_WORK_PER_REQUEST = 300


@record
class ModelRequest(Record):
    """What a plug-in is asked, and its answer."""

    state: int  # `sample` puts the next one here
    action: int
    reward: float  # of `sample` and `roll_out`
    observation: int  # of `sample`; 0 where the agent sees the state
    is_unfinished: bool  # `roll_out` met the deadline

    count: int  # the rest is from `list_outcomes`
    is_sampled: bool
    states: Words  # [outcome]
    probabilities: Floats
    rewards: Floats
    has_intervals: bool
    lower: Floats
    upper: Floats


@record
class CompiledModel(Record):
    steering: Steering
    meter: Meter

    is_ground: bool
    operators: Operators  # only their sizes, unless it is ground
    request: ModelRequest
    list_outcomes: PlugIn
    sample: PlugIn
    roll_out: PlugIn  # may be empty: a whole simulation

    is_slow: bool  # a call takes far longer than a backup
    grows_outcomes: bool  # it is sampled at each visit, and never listed
    may_sample: bool  # some action can have too many outcomes to list
    has_nature: bool  # which chooses among probabilities

    step: Step  # the last outcome
    builder: TreeBuilder
    actions: Ints  # room for the applicable ones
    first_sample: int  # the seed for the state being expanded
    position: int  # among the outcomes being gone through


@inline
def is_terminal(model: CompiledModel, state: Words) -> bool:
    """For a task, whether it is a goal."""
    if model.is_ground:
        return holds(model.operators, model.operators.goal, state)
    return state[0] & MOST_ACTIONS == 0


@kernel
def list_actions(model: CompiledModel, state: Words, actions: Ints) -> int:
    if model.is_ground:
        return list_applicable(model.operators, state, actions)
    for position in range(state[0] & MOST_ACTIONS):
        actions[position] = position
    return state[0] & MOST_ACTIONS


@inline
def only_waits(model: CompiledModel, state: Words, action: int, least_cost: float) -> bool:
    """Whether it plainly changes nothing and costs at least so much. It is quicker than listing."""
    operators = model.operators
    if model.is_ground and does_nothing(operators, action, state):
        return operators.cost[action] >= least_cost
    return False


@inline
def ask(model: CompiledModel, plug_in: PlugIn, state: Words, action: int) -> ModelRequest:
    """If Python fails, what is left in the request is harmless until the kernel returns."""
    request, meter = model.request, model.meter
    request.state, request.action = state[0], action
    call(plug_in, request)
    meter.work += _WORK_PER_REQUEST
    meter.next_clock_check = min(meter.next_clock_check, meter.work)
    return request


@kernel
def sample_outcome(model: CompiledModel, state: Words, action: int) -> int:
    """Leaves it in `model.step`, and gives its observation."""
    step = model.step
    if model.is_ground:
        step.scripted = SAMPLE
        apply(model.operators, action, state, step)
        return 0
    request = ask(model, model.sample, state, action)
    step.successor[0], step.cost = request.state, -request.reward
    return request.observation


@inline
def renew_samples(model: CompiledModel) -> None:
    """Call it once for each state, before going through its actions."""
    if model.may_sample:
        model.first_sample += model.steering.samples


@kernel
def begin_outcomes(model: CompiledModel, state: Words, action: int) -> bool:
    """Tells whether they will be samples."""
    model.position = 0
    if not model.is_ground:
        return ask(model, model.list_outcomes, state, action).is_sampled
    step, limit = model.step, LISTED_PER_SAMPLE * model.steering.samples
    sampled = model.may_sample and has_more_outcomes_than(
        model.operators, action, state, step, limit
    )
    step.scripted = SAMPLE_ALIKE if sampled else 0
    return sampled


@inline
def next_outcome(model: CompiledModel, state: Words, action: int) -> bool:
    """Leaves it in `model.step`, and tells whether another follows."""
    step, position = model.step, model.position
    model.position += 1
    if not model.is_ground:
        request = model.request
        step.successor[0], step.cost = request.states[position], -request.rewards[position]
        step.probability = request.probabilities[position]
        return model.position < request.count
    step.seed = model.first_sample + position
    more = apply(model.operators, action, state, step)
    if step.scripted != SAMPLE_ALIKE:
        return more
    step.probability = 1 / model.steering.samples
    return model.position < model.steering.samples


@inline
def is_imprecise(model: CompiledModel, action: int) -> bool:
    """After `begin_outcomes`: whether nature may have a say in them."""
    if not model.has_nature:
        return False
    return model.operators.is_open[action] > 0 if model.is_ground else model.request.has_intervals


@kernel
def add_to_tree(model: CompiledModel) -> None:
    """After `next_outcome`."""
    if not model.is_ground:
        request, position = model.request, model.position - 1
        add_leaf(model.builder, request.lower[position], request.upper[position])
    elif model.step.scripted == SAMPLE_ALIKE:
        add_sample(model.builder, model.operators, model.step)
    else:
        add_listed(model.builder, model.operators, model.step)
