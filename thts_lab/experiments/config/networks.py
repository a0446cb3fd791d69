"""A config's networks: ready checkpoints, or trainings that run once into the results folder."""

import os
import re
import sys
import tempfile
from pathlib import Path
from typing import Any

import asnets
from thts.errors import InputError, checked_name, refusing_os_errors
from thts.ppddl.source import open_source
from thts_lab.experiments.config.parsing import (
    absolute,
    find_file,
    find_files,
    listed,
    read_bytes,
    table,
    within,
)
from thts_lab.experiments.fingerprints import fingerprint
from thts_lab.interrupts import write_result

POLICIES_FOLDER = "policies"


class Policy:
    """A ready checkpoint, as it was when the run began."""

    is_ready = True

    def __init__(self, path: Path) -> None:
        self.path = absolute(path)
        self.checkpoint = read_bytes(path)

    def make_ready(self) -> None:
        pass


class Training(Policy):
    """Until it has run, random weights stand in, so that all else can be checked first."""

    def __init__(self, name: str, values: dict[str, Any], folder: Path, out: Path) -> None:
        from thts_lab.train import read_job, sample_task

        self._config = find_file(str(values.pop("config")), folder) if "config" in values else None
        for key in values.keys() & {"problems", "validation"}:
            values[key] = [each for spec in listed(values[key]) for each in _specs(spec, folder)]
        self._name, self._flags = name, values
        self._job = read_job(self._config, values)
        contents = self._job.model_dump(exclude_defaults=True)
        for key in contents.keys() & {"problems", "validation"}:
            contents[key] = [open_source(s).text if os.path.isfile(s) else s for s in contents[key]]
        self.path = out.resolve() / POLICIES_FOLDER / f"{name}-{fingerprint(contents)}.safetensors"
        # Written last: while training goes on, the checkpoint is only the best so far.
        self._receipt = self.path.with_suffix(".json")
        if not self._load():
            with tempfile.TemporaryDirectory() as scratch:
                asnets.untrained_prior(sample_task(self._job)).save(Path(scratch, "stand-in"))
                self.checkpoint = Path(scratch, "stand-in").read_bytes()

    def _load(self) -> bool:
        self.is_ready = os.path.isfile(self._receipt) and self.path.is_file()
        if self.is_ready:
            self.checkpoint = read_bytes(self.path)
        return self.is_ready

    def make_ready(self) -> None:
        from thts_lab.train import run_train

        if not self._load():
            print(f'Training the policy "{self._name}".', file=sys.stderr)
            with refusing_os_errors("write", self.path.parent):
                self.path.parent.mkdir(exist_ok=True)
                self._receipt.unlink(missing_ok=True)
            with within(f'policy "{self._name}"'):
                run_train(self._config, self._flags, self.path, None, None)
            write_result(self._receipt, self._job.model_dump_json(indent=2).encode())
            self._load()


def _specs(spec: object, folder: Path) -> list[str]:
    import envs

    found = [spec] if envs.is_bundled(spec) else find_files(str(spec), folder)
    return [str(each) for each in found]


def read_policies(
    entries: dict[str, Any], replacements: list[str], folder: Path, out: Path
) -> dict[str, Policy]:
    """`replacements` are each NAME=FILE, from the command line."""
    policies = {}
    for replacement in replacements:
        name, equals, file = replacement.partition("=")
        if not equals:
            raise InputError(f'--policy takes NAME=FILE, not "{replacement}".')
        checked_name("policy", name, entries)
        policies[name] = Policy(find_file(file, Path.cwd()))
    for name, entry in entries.items():
        with within(f'policy "{name}"'):
            if not re.fullmatch(r"[\w-]{1,50}", name):
                raise InputError("Its name names a file, so use up to 50 letters, digits, - and _.")
            if name in policies:
                continue
            if isinstance(entry, str) and not entry.lower().endswith(".toml"):
                policies[name] = Policy(find_file(entry, folder))
            else:
                values = {"config": entry} if isinstance(entry, str) else table(entry)
                policies[name] = Training(name, values, folder, out)
    return policies
