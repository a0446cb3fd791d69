"""Action Schema Networks: generalised policies that guide the planner.

Names are imported on first use, so that planning with a checkpoint never imports torch.
"""

from typing import TYPE_CHECKING

from thts.lazy import lazy_names

if TYPE_CHECKING:
    from asnets.epoch import Epoch as Epoch
    from asnets.module import ASNet as ASNet
    from asnets.prior import Prior as Prior
    from asnets.prior import load as load
    from asnets.prior import untrained_prior as untrained_prior
    from asnets.training.trainer import train as train

__all__, __getattr__ = lazy_names(__file__)
