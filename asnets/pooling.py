"""Sums and maxima over each owner's items, in torch. Values are laid out [item, state, channel]."""

import numpy as np
import torch
from torch import Tensor, nn

from thts.model.arrays import Indices, grouped, joined


class Sums:
    """Unlike `index_add`, it adds in a fixed order on a GPU, so that runs repeat."""

    def __init__(self, owners: Indices, items: Indices, count: int, device: torch.device) -> None:
        starts, items = grouped(owners, items, count)
        self._starts, self._items = (torch.tensor(a, device=device) for a in (starts[:-1], items))

    def __call__(self, values: Tensor, mode: str = "sum") -> Tensor:
        """One operation gathers and reduces."""
        bags = nn.functional.embedding_bag(self._items, values.flatten(1), self._starts, mode=mode)
        return bags.view(len(bags), *values.shape[1:])


class Maxima:
    """For training, owners of like size are padded and taken together, which saves a third."""

    def __init__(self, owners: Indices, items: Indices, count: int, device: torch.device) -> None:
        self._fused = Sums(owners, items, count, device)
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
        if not (values.requires_grad and self._tables):
            return self._fused(values, "max")
        parts = [_of_runs(values.index_select(0, t.flatten()), t.shape[1]) for t in self._tables]
        return torch.cat(parts).index_select(0, self._order) if len(parts) > 1 else parts[0]


def _of_runs(values: Tensor, run: int) -> Tensor:
    """As an image with its channels last, it is far faster than `amax`."""
    if run == 1:
        return values
    image = values.view(1, len(values), 1, -1).permute(0, 3, 1, 2)
    return nn.functional.max_pool2d(image, (run, 1)).permute(0, 2, 3, 1).view(-1, *values.shape[1:])
