import json
import signal
import sys
import warnings
from typing import NamedTuple

import pytest

import envs
from tests.asnets.support import VERSION_1
from thts_lab.cli import main


class Result(NamedTuple):
    status: int
    out: str
    err: str

    def json(self):
        """The whole of standard output, which must be one object in strict JSON."""
        assert self.status == 0, self.err
        report = json.loads(self.out, parse_constant=pytest.fail)
        assert isinstance(report, dict)
        return report


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """The working folder, with a domain, two problems and a checkpoint for them."""
    (tmp_path / "domain.pddl").write_text(envs.domain_text("cosanostra"))
    for size in (1, 2):
        (tmp_path / f"p{size}.pddl").write_text(envs.problem_text("cosanostra", size))
    (tmp_path / "pizza.safetensors").write_bytes(VERSION_1.read_bytes())
    monkeypatch.chdir(tmp_path)
    return tmp_path


@pytest.fixture
def command(folder, monkeypatch, capsys):
    """Runs `thts` in this process. An exception that would be a traceback fails the test."""

    def run(line, *words):
        monkeypatch.setattr(sys, "argv", ["thts", *line.split(), *words])
        with pytest.raises(SystemExit) as exited:
            main()
        return Result(exited.value.code, *capsys.readouterr())

    monkeypatch.setattr(warnings, "formatwarning", warnings.formatwarning)
    handler = signal.getsignal(signal.SIGINT)
    yield run
    signal.signal(signal.SIGINT, handler)
