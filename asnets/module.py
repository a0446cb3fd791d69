"""The network as a PyTorch module. Activations are laid out [unit, state, channel]."""

import numpy as np
import torch
from torch import Tensor, nn

from asnets.architecture import RISK_OFFSET, Architecture, Weights
from asnets.features import APPLICABLE, FEATURES, NEEDED
from asnets.pooling import Maxima, Sums
from asnets.signature import predicates_of
from asnets.wiring import Wiring
from thts.model.arrays import Indices, Mask
from thts.model.grounding.atoms import ALWAYS


class TorchWiring:
    """A problem's wiring on one device."""

    def __init__(self, wiring: Wiring, device: torch.device) -> None:
        def on_device(array: Indices | Mask) -> Tensor:
            return torch.tensor(array, device=device)

        self.device, atoms = device, wiring.proposition_atom
        self._word, self._offset = map(on_device, np.divmod(atoms.clip(min=0), 64))
        self._is_fluent, self._is_always = on_device(atoms >= 0), on_device(atoms == ALWAYS)
        self.goal = on_device(wiring.proposition_goal).float()
        self.action_schema = on_device(wiring.action_schema)
        self.proposition_predicate = on_device(wiring.proposition_predicate)
        self.port_link = on_device(wiring.port_link)
        ports, slots = len(wiring.port_link), (wiring.slot_action, wiring.slot_port)
        members = wiring.member_proposition, wiring.member_port
        self.pool_actions = Maxima(*slots[::-1], ports, device)
        self.pool_members = Maxima(*members[::-1], ports, device)
        self.sum_for_actions = Sums(*slots, len(wiring.action_schema), device)
        self.sum_for_propositions = Sums(*members, len(atoms), device)

    def truth(self, words: Tensor) -> Tensor:
        """From packed states [state, word] to [proposition, state]."""
        bits = words.index_select(1, self._word) >> self._offset
        return (bits & self._is_fluent | self._is_always).T.float()


class ASNet(nn.Module):
    """One set of weights for every problem of a domain."""

    feature_table: Tensor
    predicate_links: Tensor  # 1 where a link is the predicate's

    def __init__(self, architecture: Architecture, weights: Weights, dropout: float = 0.0) -> None:
        super().__init__()
        self.generator: torch.Generator | None = None  # of dropout; None is torch's shared one
        self.architecture = architecture
        self.weights = nn.ParameterDict({name: torch.tensor(w) for name, w in weights.items()})
        self.dropout = nn.Dropout(dropout)
        self.register_buffer("feature_table", torch.tensor(FEATURES[architecture.features].table()))
        predicates = np.arange(len(predicates_of(architecture.signature)))
        links = predicates[:, None] == architecture.link_predicates()
        self.register_buffer("predicate_links", torch.tensor(links).float())

    def export(self) -> Weights:
        return {name: w.detach().cpu().numpy().copy() for name, w in self.weights.items()}

    def forward(self, wiring: TorchWiring, words: Tensor, codes: Tensor) -> tuple[Tensor, Tensor]:
        """From packed states and their codes [state, action] to logits and risks [state].

        The logit of an inapplicable action is minus infinity.
        """
        truth, codes = wiring.truth(words), codes.T.contiguous().long()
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
        values, kept = nn.functional.elu(values), 1 - self.dropout.p
        if self.generator is None or not self.training or kept == 1:
            return self.dropout(values)
        # Torch's own dropout takes no generator.
        mask = torch.empty_like(values).bernoulli_(kept, generator=self.generator)
        return values * mask.div_(kept)

    def _action_layer(self, layer: int, wiring: TorchWiring, read: Tensor, own: Tensor) -> Tensor:
        name = f"action_{layer}"
        ports = wiring.pool_members(read)
        bias = self.weights[f"{name}_bias"]
        return self._affine(
            name, wiring, ports, wiring.sum_for_actions, own, bias, wiring.action_schema
        )

    def _proposition_layer(
        self, layer: int, wiring: TorchWiring, read: Tensor, own: Tensor
    ) -> Tensor:
        # Every link starts as if it read -1, and a port adds the difference.
        name = f"proposition_{layer}"
        ports = wiring.pool_actions(read) + 1
        floors = self.weights[f"{name}_links"].sum(1)
        bias = self.weights[f"{name}_bias"] - self.predicate_links @ floors
        kinds = wiring.proposition_predicate
        return self._affine(name, wiring, ports, wiring.sum_for_propositions, own, bias, kinds)

    def _affine(
        self,
        name: str,
        wiring: TorchWiring,
        ports: Tensor,
        sum_ports: Sums,
        own: Tensor,
        bias: Tensor,
        kinds: Tensor,
    ) -> Tensor:
        """`kinds` is each unit's schema or predicate."""
        projected = ports @ self.weights[f"{name}_links"].index_select(0, wiring.port_link)
        total = own @ self.weights[f"{name}_own"].index_select(0, kinds)
        total = total + bias.index_select(0, kinds)[:, None]
        return total + sum_ports(projected)
