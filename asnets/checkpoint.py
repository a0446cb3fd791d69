"""Checkpoints: safetensors files whose one metadata entry is the header below, as JSON."""

import hashlib
import json
import os
from pathlib import Path

import numpy as np
import safetensors
import safetensors.numpy
from pydantic import BaseModel, Field

from asnets.architecture import Architecture, Weights
from asnets.features import FeatureName
from asnets.signature import Signature
from thts.errors import InputError
from thts.files import write_atomically

FORMAT_VERSION = 1
MOST_LAYERS = 16
_KEY = "asnet"


class _Header(BaseModel):
    format_version: int
    domain: str
    signature: Signature
    features: FeatureName
    layers: int = Field(ge=1, le=MOST_LAYERS)
    sha256: str  # safetensors itself would not notice a changed weight


def _digest(architecture: Architecture, weights: Weights) -> str:
    digest = hashlib.sha256(json.dumps(architecture.signature).encode())
    for name in sorted(weights):
        digest.update(weights[name].tobytes())
    return digest.hexdigest()


def write(path: str | os.PathLike[str], architecture: Architecture, weights: Weights) -> None:
    weights = {name: np.ascontiguousarray(w, np.float32) for name, w in weights.items()}
    digest = _digest(architecture, weights)
    header = _Header(format_version=FORMAT_VERSION, sha256=digest, **vars(architecture))
    write_atomically(path, safetensors.numpy.save(weights, {_KEY: header.model_dump_json()}))


def read(path: str | os.PathLike[str]) -> tuple[Architecture, Weights]:
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"Expected the path of a checkpoint, not {path!r}.")
    try:
        if not Path(path).is_file():
            raise InputError(f"No such checkpoint file: {path}.")
        with safetensors.safe_open(path, "numpy") as file:
            fields = json.loads(file.metadata()[_KEY])
            if fields["format_version"] > FORMAT_VERSION:
                raise InputError(
                    f"{path} has format version {fields['format_version']}, and this thts reads "
                    f"up to {FORMAT_VERSION}. Upgrade thts."
                )
            header = _Header(**fields)
            weights = {name: file.get_tensor(name) for name in file.keys()}  # noqa: SIM118
    except InputError:
        raise
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from None
    except (safetensors.SafetensorError, KeyError, TypeError, ValueError, RecursionError):
        raise InputError(f"{path} is damaged, or is not an ASNet checkpoint.") from None
    architecture = Architecture(header.domain, header.signature, header.features, header.layers)
    shaped = {name: array.shape for name, array in weights.items()} == architecture.shapes()
    usable = all(w.dtype == np.float32 and np.isfinite(w).all() for w in weights.values())
    if not (shaped and usable and header.sha256 == _digest(architecture, weights)):
        raise InputError(f"{path} is damaged: its weights are not the ones that were saved.")
    return architecture, weights
