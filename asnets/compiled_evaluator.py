"""The network in the search on the CPU: one state at a time, a module's output in one vector.

The last two layers are computed only for actions that are applicable or that the heuristic counts.
"""

import math

import numpy as np
from numpy.typing import NDArray

from asnets.architecture import PORT_INPUTS, RISK_OFFSET, WIDTH, Architecture, Weights
from asnets.features import APPLICABLE, CODE_COUNT, FEATURES, NEEDED, Coder, encode, make_coder
from asnets.wiring import Wiring
from thts.compiled.entries import Entry
from thts.compiled.kernels import inline, kernel
from thts.compiled.machine import bit
from thts.compiled.memory import zeros
from thts.compiled.pointers import window
from thts.compiled.records import Bytes, Ints, Record, Singles, Words, record
from thts.compiled.vectors import (
    Vector,
    Vectors16,
    maximum,
    power_of_two,
    scalars,
    where_less,
)
from thts.model.arrays import grouped
from thts.model.grounding.atoms import ALWAYS
from thts.model.task import Task
from thts.search.prior import PriorRequest


@record
class _Lists(Record):
    start: Ints
    items: Ints


@record
class Network(Record):
    coder: Coder
    layers: int
    link_count: int
    schema_count: int
    predicate_count: int

    action_schema: Ints
    port_link: Ints
    proposition_predicate: Ints
    proposition_atom: Ints
    action_ports: _Lists
    port_actions: _Lists
    port_members: _Lists
    proposition_ports: _Lists

    # A matrix is WIDTH vectors. The last action layer's outputs are in the first lanes.
    port_if_false: Vectors16  # [port] the first layer's whole term
    truth_weight: Vectors16  # [link]
    code_term: Vectors16  # [schema, code] the first layer's bias and features
    action_links: Vectors16  # [layer after the first, link]
    action_own: Vectors16  # [layer after the first, schema]
    action_bias: Vectors16
    proposition_links: Vectors16  # [layer, link]
    proposition_own: Vectors16  # [layer, predicate]
    proposition_bias: Vectors16  # with every link reading -1

    actions: Vectors16
    propositions: Vectors16
    ports: Vectors16
    done: Bytes  # [proposition] in the last layer
    read: Ints  # the actions whose outputs are read


def make_network(
    architecture: Architecture, weights: Weights, task: Task, wiring: Wiring
) -> Network:
    def stacked(kind: str, part: str) -> NDArray[np.float32]:
        first = kind == "action"
        arrays = [weights[f"{kind}_{first + i}_{part}"] for i in range(architecture.layers)]
        shape = (len(arrays[0]), WIDTH) if part == "bias" else (len(arrays[0]), WIDTH, WIDTH)
        stack = zeros((len(arrays), *shape), np.float32)
        for target, array in zip(stack, arrays, strict=True):
            target[tuple(map(slice, array.shape))] = array
        return stack

    def lists(owners: NDArray[np.int64], items: NDArray[np.int64], count: int) -> _Lists:
        start, ordered = grouped(owners, items, count)
        return _Lists(start=start, items=ordered)

    actions, ports = len(wiring.action_schema), len(wiring.port_link)
    propositions = len(wiring.proposition_atom)
    port_goal = np.full(ports, -1)
    np.maximum.at(port_goal, wiring.member_port, wiring.proposition_goal[wiring.member_proposition])
    truth_weight, goal_weight = (weights["action_0_links"][:, i] for i in range(PORT_INPUTS))
    feature_terms = FEATURES[architecture.features].table() @ weights["action_0_own"]
    links, bias = stacked("proposition", "links"), stacked("proposition", "bias")
    np.subtract.at(bias.swapaxes(0, 1), architecture.link_predicates(), links.sum(2).swapaxes(0, 1))
    return Network(
        coder=make_coder(task, architecture.features),
        layers=architecture.layers,
        link_count=links.shape[1],
        schema_count=len(architecture.signature),
        predicate_count=bias.shape[1],
        action_schema=wiring.action_schema,
        port_link=wiring.port_link,
        proposition_predicate=wiring.proposition_predicate,
        proposition_atom=wiring.proposition_atom,
        action_ports=lists(wiring.slot_action, wiring.slot_port, actions),
        port_actions=lists(wiring.slot_port, wiring.slot_action, ports),
        port_members=lists(wiring.member_port, wiring.member_proposition, ports),
        proposition_ports=lists(wiring.member_proposition, wiring.member_port, propositions),
        port_if_false=port_goal[:, None] * goal_weight[wiring.port_link],
        truth_weight=truth_weight,
        code_term=feature_terms + weights["action_0_bias"][:, None],
        action_links=stacked("action", "links"),
        action_own=stacked("action", "own"),
        action_bias=stacked("action", "bias"),
        proposition_links=links,
        proposition_own=stacked("proposition", "own"),
        proposition_bias=bias,
        actions=zeros((actions, WIDTH), np.float32),
        propositions=zeros((propositions, WIDTH), np.float32),
        ports=zeros((ports, WIDTH), np.float32),
        done=zeros(propositions, np.uint8),
        read=zeros(actions, np.int32),
    )


_ROUNDER = 1.5 * 2**23  # adding it leaves the nearest integer in a float's lowest bits
_LOG2_E, _LN_2 = math.log2(math.e), math.log(2)


@inline
def _elu(x: Vector) -> Vector:
    """exp(x) = 2^n exp(r), with |r| at most ln(2) / 2 and exp(r) by its Taylor series."""
    bounded = maximum(x, -30.0)
    biased = bounded * _LOG2_E + _ROUNDER
    r = (biased - _ROUNDER) * -_LN_2 + bounded
    series = (((r * (1 / 720) + 1 / 120) * r + 1 / 24) * r + 1 / 6) * r + 0.5
    return where_less(x, 0.0, ((series * r + 1.0) * r + 1.0) * power_of_two(biased) - 1.0, x)


@inline
def _product(vectors: Vectors16, index: int, matrices: Vectors16, matrix: int) -> Vector:
    inputs, rows = scalars(window(vectors, index, 1)), window(matrices, matrix * WIDTH, WIDTH)
    even, odd = rows[0] * inputs[0], rows[1] * inputs[1]
    for channel in range(2, WIDTH, 2):
        even += rows[channel] * inputs[channel]
        odd += rows[channel + 1] * inputs[channel + 1]
    return even + odd


@inline
def _pooled(values: Vectors16, lists: _Lists, owner: int) -> Vector:
    items, first = lists.items, lists.start[owner]
    best = values[items[first]]
    for position in range(first + 1, lists.start[owner + 1]):
        best = maximum(best, values[items[position]])
    return best


@inline
def _plus_ports(total: Vector, ports: Vectors16, lists: _Lists, owner: int) -> Vector:
    items = lists.items
    for position in range(lists.start[owner], lists.start[owner + 1]):
        total += ports[items[position]]
    return total


@inline
def _first_layer(network: Network, state: Words) -> None:
    members, ports = network.port_members, network.ports
    for port in range(len(ports)):
        truth = 0
        for position in range(members.start[port], members.start[port + 1]):
            atom = network.proposition_atom[members.items[position]]
            truth |= bit(state, atom) if atom >= 0 else atom == ALWAYS
        weight = network.truth_weight[network.port_link[port]]
        ports[port] = weight * truth + network.port_if_false[port]
    for action in range(len(network.actions)):
        code = network.action_schema[action] * CODE_COUNT + network.coder.codes[action]
        total = _plus_ports(network.code_term[code], ports, network.action_ports, action)
        network.actions[action] = _elu(total)


@inline
def _gather_actions(network: Network, layer: int, port: int) -> None:
    ports, link = network.ports, layer * network.link_count + network.port_link[port]
    ports[port] = _pooled(network.actions, network.port_actions, port) + 1.0
    ports[port] = _product(ports, port, network.proposition_links, link)


@inline
def _update_proposition(network: Network, layer: int, index: int) -> None:
    kind = layer * network.predicate_count + network.proposition_predicate[index]
    total = network.proposition_bias[kind]
    if layer:
        total += _product(network.propositions, index, network.proposition_own, kind)
    total = _plus_ports(total, network.ports, network.proposition_ports, index)
    network.propositions[index] = _elu(total)


@inline
def _gather_propositions(network: Network, layer: int, port: int) -> None:
    ports, link = network.ports, layer * network.link_count + network.port_link[port]
    ports[port] = _pooled(network.propositions, network.port_members, port)
    ports[port] = _product(ports, port, network.action_links, link)


@inline
def _action_total(network: Network, layer: int, action: int) -> Vector:
    kind = layer * network.schema_count + network.action_schema[action]
    total = _product(network.actions, action, network.action_own, kind) + network.action_bias[kind]
    return _plus_ports(total, network.ports, network.action_ports, action)


@inline
def _hidden_layers(network: Network, layer: int) -> None:
    for port in range(len(network.ports)):
        _gather_actions(network, layer, port)
    for proposition in range(len(network.propositions)):
        _update_proposition(network, layer, proposition)
    for port in range(len(network.ports)):
        _gather_propositions(network, layer, port)
    for action in range(len(network.actions)):
        network.actions[action] = _elu(_action_total(network, layer, action))


@kernel
def _finish_members(network: Network, port: int) -> None:
    members, ports, layer = network.port_members, network.proposition_ports, network.layers - 1
    for member in range(members.start[port], members.start[port + 1]):
        proposition = members.items[member]
        if not network.done[proposition]:
            network.done[proposition] = 1
            for position in range(ports.start[proposition], ports.start[proposition + 1]):
                _gather_actions(network, layer, ports.items[position])
            _update_proposition(network, layer, proposition)


@inline
def _softplus(x: float) -> float:
    return max(x, 0.0) + math.log1p(math.exp(-abs(x)))


@inline
def _last_layers(network: Network) -> float:
    """Leaves the outputs in `actions`, and gives the risk."""
    ports, layer, codes = network.action_ports, network.layers - 1, network.coder.codes
    done, read, count = network.done, network.read, 0
    for proposition in range(len(done)):
        done[proposition] = 0
    for action in range(len(read)):
        read[count] = action
        count += codes[action] & (APPLICABLE | NEEDED) != 0
    for index in range(count):
        for position in range(ports.start[read[index]], ports.start[read[index] + 1]):
            _finish_members(network, ports.items[position])
    risk = 0.0
    for index in range(count):
        action = read[index]
        for position in range(ports.start[action], ports.start[action + 1]):
            _gather_propositions(network, layer, ports.items[position])
        network.actions[action] = _action_total(network, layer, action)
        if codes[action] & NEEDED:
            risk += _softplus(scalars(network.actions)[action * WIDTH + 1] - RISK_OFFSET)
    return risk


@inline
def _softmax(values: Singles) -> None:
    highest, total = -math.inf, 0.0
    for index in range(len(values)):
        highest = max(highest, values[index])
    for index in range(len(values)):
        values[index] = math.exp(values[index] - highest)
        total += values[index]
    for index in range(len(values)):
        values[index] /= total


@Entry
def evaluate(network: Network, request: PriorRequest) -> None:
    encode(network.coder, request.state, request.actions)
    _first_layer(network, request.state)
    for layer in range(network.layers - 1):
        _hidden_layers(network, layer)
    request.risk = _last_layers(network)
    for index in range(len(request.actions)):
        request.probabilities[index] = scalars(network.actions)[request.actions[index] * WIDTH]
    _softmax(request.probabilities)
