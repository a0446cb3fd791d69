"""A domain's half of the network: the names and shapes of its weights.

Action layers and proposition layers alternate. In each, `links[link]` maps what a module reads
through one link, `own[schema or predicate]` maps its own output from the layer before, and
`bias` is added. The first action layer's own input is the action's features.
"""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from asnets.features import FEATURES
from asnets.signature import Signature, links_of, predicates_of
from thts.model.arrays import Indices

WIDTH = 16
OUTPUTS = 2  # of the last layer: an action's logit, and its part of the risk
RISK_OFFSET = 4.0  # so that an untrained network sees little risk
PORT_INPUTS = 2  # in the first layer: truth value and goal flag

Weights = dict[str, NDArray[np.float32]]


@dataclass(frozen=True)
class Architecture:
    domain: str  # only for messages
    signature: Signature
    features: str
    layers: int  # proposition layers; there is one more action layer

    def shapes(self) -> dict[str, tuple[int, ...]]:
        links, schemas = len(links_of(self.signature)), len(self.signature)
        predicates = len(predicates_of(self.signature))
        shapes: dict[str, tuple[int, ...]] = {}
        for layer in range(self.layers + 1):
            through_links = WIDTH if layer else PORT_INPUTS
            own = WIDTH if layer else len(FEATURES[self.features].masks)
            outputs = WIDTH if layer < self.layers else OUTPUTS
            shapes[f"action_{layer}_links"] = (links, through_links, outputs)
            shapes[f"action_{layer}_own"] = (schemas, own, outputs)
            shapes[f"action_{layer}_bias"] = (schemas, outputs)
        for layer in range(self.layers):
            shapes[f"proposition_{layer}_links"] = (links, WIDTH, WIDTH)
            shapes[f"proposition_{layer}_own"] = (predicates, WIDTH if layer else 0, WIDTH)
            shapes[f"proposition_{layer}_bias"] = (predicates, WIDTH)
        return shapes

    def link_schemas(self) -> Indices:
        counts = [len(shape.slots) for shape in self.signature.values()]
        return np.repeat(np.arange(len(counts)), counts)

    def link_predicates(self) -> Indices:
        predicates = predicates_of(self.signature)
        return np.array([predicates.index(s.predicate) for s in links_of(self.signature)], np.int64)
