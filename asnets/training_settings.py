"""The settings of training: one definition for keywords, flags and files."""

from pydantic import BaseModel, Field

from asnets.checkpoint import MOST_LAYERS
from asnets.features import FeatureName
from thts.validation import STRICT

VALIDATION_PROBLEMS = 20  # taken from a generator


class TrainingSettings(BaseModel):
    """docs/training.md explains each one."""

    model_config = STRICT

    features: FeatureName = "relaxed-plan"
    layers: int = Field(2, ge=1, le=MOST_LAYERS)
    device: str = "cpu"
    learning_rate: float = Field(3e-3, gt=0, le=1)
    weight_decay: float = Field(2e-4, ge=0, le=1)
    dropout: float = Field(0.1, ge=0, lt=1)
    batch_size: int = Field(32, ge=1, le=65_536)
    steps_per_epoch: int = Field(50, ge=1)
    seconds: float | None = Field(None, gt=0)
    max_epochs: int | None = Field(None, ge=1)
    patience: int | None = Field(None, ge=1)
    epochs_per_size: int = Field(2, ge=1)
    teaching: float = Field(1, gt=0, le=1000)
    teacher_trials: int = Field(2000, ge=1)
    guided_trials: int = Field(100, ge=0)
