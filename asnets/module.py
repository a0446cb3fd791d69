"""The network as a PyTorch module. Activations are laid out [unit, state, channel]."""

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from asnets.architecture import RISK_OFFSET, Architecture, Weights
from asnets.features import APPLICABLE, FEATURES, NEEDED
from asnets.wiring import Wiring
from thts.errors import InputError
from thts.model.applicability import unpack
from thts.model.atoms import ALWAYS, NEVER
from thts.model.relations import Indices, grouped, joined


def checked_device(name: str) -> torch.device:
    try:
        device = torch.device(name)
        torch.zeros(1, device=device).cpu()
    # Torch reports a missing backend in all these ways.
    except (RuntimeError, AssertionError, ImportError, TypeError) as error:
        reason = str(error).strip().splitlines()[0][:200].rstrip(".")
        raise InputError(
            f'The device "{name}" is not available: {reason}. Leave it out to use the CPU.'
        ) from None
    return device


def _maxima(values: Tensor, run: int) -> Tensor:
    """Of each run of units. As an image with its channels last, it is far faster than `amax`."""
    if run == 1:
        return values
    image = values.view(1, len(values), 1, -1).permute(0, 3, 1, 2)
    return nn.functional.max_pool2d(image, (run, 1)).permute(0, 2, 3, 1).view(-1, *values.shape[1:])


class _Pooling:
    """The maximum over each owner's items. Owners of like size are padded and taken together."""

    def __init__(self, owners: Indices, items: Indices, count: int, device: torch.device) -> None:
        starts, items = grouped(owners, items, count)
        sizes = np.diff(starts)
        classes = np.ceil(np.log2(sizes))
        groups = [np.flatnonzero(classes == size_class) for size_class in np.unique(classes)]
        self._tables = []
        for group in groups:
            offsets = np.minimum(np.arange(sizes[group].max()), sizes[group, None] - 1)
            self._tables.append(torch.tensor(items[starts[group, None] + offsets], device=device))
        self._order = torch.tensor(np.argsort(joined(groups)), device=device)

    def __call__(self, values: Tensor) -> Tensor:
        parts = []
        for table in self._tables:
            gathered = values.index_select(0, table.flatten())
            parts.append(_maxima(gathered, table.shape[1]))
        if len(parts) == 1:
            return parts[0]
        return torch.cat(parts).index_select(0, self._order) if parts else values[:0]


class TorchWiring:
    """A problem's wiring on one device."""

    def __init__(self, wiring: Wiring, device: torch.device) -> None:
        def on_device(array: Indices) -> Tensor:
            return torch.tensor(array, device=device)

        self.device = device
        self._atoms = wiring.proposition_atom
        self.goal = on_device(wiring.proposition_goal).float()
        self.action_schema = on_device(wiring.action_schema)
        self.proposition_predicate = on_device(wiring.proposition_predicate)
        self.port_link = on_device(wiring.port_link)
        self.slots = on_device(wiring.slot_action), on_device(wiring.slot_port)
        self.members = on_device(wiring.member_proposition), on_device(wiring.member_port)
        ports = len(wiring.port_link)
        self.pool_actions = _Pooling(wiring.slot_port, wiring.slot_action, ports, device)
        self.pool_members = _Pooling(wiring.member_port, wiring.member_proposition, ports, device)

    def inputs(self, states: NDArray[np.int64], codes: NDArray[np.uint8]) -> tuple[Tensor, Tensor]:
        """Gives truth values [proposition, state] and codes [action, state]."""
        bits = np.pad(unpack(states), ((0, 0), (0, 2)))
        bits[:, NEVER], bits[:, ALWAYS] = 0, 1
        truth = torch.from_numpy(bits.T[self._atoms]).to(self.device)
        return truth.float(), torch.from_numpy(codes.T.copy()).to(self.device).long()


class ASNet(nn.Module):
    """One set of weights for every problem of a domain."""

    feature_table: Tensor
    link_predicates: Tensor

    def __init__(self, architecture: Architecture, weights: Weights, dropout: float = 0.0) -> None:
        super().__init__()
        self.architecture = architecture
        self.weights = nn.ParameterDict({name: torch.tensor(w) for name, w in weights.items()})
        self.dropout = nn.Dropout(dropout)
        self.register_buffer("feature_table", torch.tensor(FEATURES[architecture.features].table()))
        self.register_buffer("link_predicates", torch.tensor(architecture.link_predicates()))

    def export(self) -> Weights:
        return {name: w.detach().cpu().numpy().copy() for name, w in self.weights.items()}

    def forward(self, wiring: TorchWiring, truth: Tensor, codes: Tensor) -> tuple[Tensor, Tensor]:
        """Logits [state, action], minus infinity for inapplicable actions, and risks [state]."""
        propositions = torch.stack([truth, wiring.goal[:, None].expand_as(truth)], dim=2)
        actions = self._action_layer(0, wiring, propositions, self.feature_table[codes])
        propositions = propositions[:, :, :0]
        for layer in range(self.architecture.layers):
            actions = self._activate(actions)
            propositions = self._proposition_layer(layer, wiring, actions, propositions)
            propositions = self._activate(propositions)
            actions = self._action_layer(layer + 1, wiring, propositions, actions)
        logits, parts = actions.unbind(2)
        risks = nn.functional.softplus(parts - RISK_OFFSET) * (codes & NEEDED)
        return logits.masked_fill(codes & APPLICABLE == 0, -torch.inf).T, risks.sum(0)

    def _activate(self, values: Tensor) -> Tensor:
        return self.dropout(nn.functional.elu(values))

    def _action_layer(self, layer: int, wiring: TorchWiring, read: Tensor, own: Tensor) -> Tensor:
        name = f"action_{layer}"
        ports = wiring.pool_members(read)
        bias = self.weights[f"{name}_bias"]
        return self._affine(name, wiring, ports, wiring.slots, own, bias, wiring.action_schema)

    def _proposition_layer(
        self, layer: int, wiring: TorchWiring, read: Tensor, own: Tensor
    ) -> Tensor:
        # Every link starts as if it read -1, and a port adds the difference.
        name = f"proposition_{layer}"
        ports = wiring.pool_actions(read) + 1
        floors = self.weights[f"{name}_links"].sum(1)
        bias = self.weights[f"{name}_bias"].index_add(0, self.link_predicates, -floors)
        kinds = wiring.proposition_predicate
        return self._affine(name, wiring, ports, wiring.members, own, bias, kinds)

    def _affine(
        self,
        name: str,
        wiring: TorchWiring,
        ports: Tensor,
        pairs: tuple[Tensor, Tensor],
        own: Tensor,
        bias: Tensor,
        kinds: Tensor,
    ) -> Tensor:
        """`pairs` are units with their ports; `kinds` is each unit's schema or predicate."""
        projected = ports @ self.weights[f"{name}_links"].index_select(0, wiring.port_link)
        total = own @ self.weights[f"{name}_own"].index_select(0, kinds)
        total = total + bias.index_select(0, kinds)[:, None]
        return total.index_add(0, pairs[0], projected.index_select(0, pairs[1]))
