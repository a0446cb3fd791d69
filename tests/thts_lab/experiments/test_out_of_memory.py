"""A round that runs out of memory is recorded so, whatever the memory."""

import errno

import pytest
import torch

from asnets.devices import checked_device
from tests.thts_lab.experiments.support import rows
from thts.errors import InputError
from thts_lab.experiments.workers.out_of_memory import is_out_of_memory


@pytest.mark.parametrize(
    ("error", "expected"),
    [
        (MemoryError(), True),
        (OSError(errno.ENOMEM, "Cannot allocate memory"), True),
        (torch.OutOfMemoryError("Tried to allocate 2 GiB"), True),
        (RuntimeError("CUDA error: out of memory"), True),
        (RuntimeError("CUDA error: CUBLAS_STATUS_ALLOC_FAILED when calling cublasCreate"), True),
        (RuntimeError("MPS backend out of memory (MPS allocated: 9 GB)"), True),
        (RuntimeError("CUDA error: an illegal memory access was encountered"), False),
        (RuntimeError("The robot is out of memory"), False),
        (OSError(errno.ENOSPC, "No space left on device"), False),
    ],
)
def test_errors_are_told_apart(error, expected):
    assert is_out_of_memory(error) == expected


def test_torch_refusing_the_cpus_memory_counts():
    with pytest.raises(RuntimeError) as caught:
        torch.empty(2**60, dtype=torch.uint8)
    assert is_out_of_memory(caught.value)


def test_a_gpu_that_is_full_from_the_start_counts(monkeypatch):
    def zeros(*_, **__):
        raise RuntimeError("CUDA error: out of memory")

    monkeypatch.setattr(torch, "zeros", zeros)
    with pytest.raises(InputError) as caught:
        checked_device("cuda")
    assert is_out_of_memory(caught.value)


def test_the_row_says_so(command, folder):
    (folder / "gpu.py").write_text(
        "import torch\n\ndef guess(state):\n    raise torch.OutOfMemoryError('Full')\n"
    )
    (folder / "config.toml").write_text(
        'rounds = 1\nproblems = "tireworld:1"\nplanners.a = { trials = 9, heuristic = "gpu:guess" }'
    )
    assert command("experiment config.toml --out out --workers 1").status == 0
    assert [row["ending"] for row in rows("out/rounds.csv")] == ["out of memory"]
