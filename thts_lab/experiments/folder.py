"""A results folder, held by one run, and whole wherever that run is killed."""

import fcntl
import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO

from thts.errors import InputError, refusing_os_errors
from thts_lab.experiments.config.parsing import read_bytes
from thts_lab.experiments.fingerprints import digest
from thts_lab.experiments.rows import Appender, Label, Row, read_rows, write_rows
from thts_lab.interrupts import write_result
from thts_lab.results import MANIFEST_FILE, ROUNDS_FILE, Machine, Manifest, read_manifest

OUTDATED_FILE = "outdated.csv"
_LOCK_FILE = ".lock"
_SECONDS_BETWEEN_SYNCS = 10


def check_ours(path: Path) -> None:
    """It must be new, empty, or from an earlier run."""
    with refusing_os_errors("write", path):
        if path.exists() and not path.is_dir():
            raise InputError(f"{path} is not a folder.")
        if (path / MANIFEST_FILE).exists():
            read_manifest(path)
        elif path.exists() and any(not each.name.startswith(".") for each in path.iterdir()):
            raise InputError(
                f"{path} has other files, and no {MANIFEST_FILE}. Give --out a new folder."
            )


@contextmanager
def held_folder(path: Path) -> Iterator["HeldFolder"]:
    """The system frees the lock when the process ends, however it ends."""
    with ExitStack() as stack:
        with refusing_os_errors("write", path):
            path.mkdir(parents=True, exist_ok=True)
            lock = stack.enter_context((path / _LOCK_FILE).open("ab"))
        _hold(lock, path)
        check_ours(path)
        yield HeldFolder(path, stack)


def _hold(lock: BinaryIO, path: Path) -> None:
    try:
        fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except (BlockingIOError, PermissionError):  # SMB reports a held lock as the second
        raise InputError(f"Another thts experiment is writing to {path}.") from None
    except OSError as error:  # as on Lustre or NFS without locking
        warnings.warn(
            f"{path} cannot be locked: {error.strerror}. Start no second run on it while this "
            "one lasts.",
            stacklevel=1,
        )


class HeldFolder:
    def __init__(self, path: Path, stack: ExitStack) -> None:
        self._path, self._stack = path, stack
        self._rounds_file, self._outdated_file = path / ROUNDS_FILE, path / OUTDATED_FILE
        self._manifest = read_manifest(path) if (path / MANIFEST_FILE).exists() else None
        self.rows = read_rows(self._rounds_file)  # as they were before any was added
        self._outdated = read_rows(self._outdated_file)
        self._synced_at = time.monotonic()

    def claim(self, manifest: Manifest) -> None:
        """Marks a new folder as ours, before anything else is put there."""
        if self._manifest is None:
            self._describe(manifest)

    def bring_up_to_date(
        self,
        manifest: Manifest,
        is_current: Callable[[Label], bool],
        retry: Callable[[Label], bool],
    ) -> tuple[int, int]:
        """Gives how many rows were set aside, and how many taken back.

        A row reaches its new file before it leaves its old one, and rounds.csv always fits the
        manifest. Failed rows that are to be retried are dropped.
        """

        def is_wanted(label: Label, row: Row) -> bool:
            return not (row.has_failed and is_current(label) and retry(label))

        leaving = {label: row for label, row in self.rows.items() if not is_current(label)}
        staying = {
            label: row
            for label, row in self.rows.items()
            if label not in leaving and is_wanted(label, row)
        }
        aside = self._outdated | leaving
        returning = {
            label: row
            for label, row in aside.items()
            if is_current(label) and label not in self.rows and is_wanted(label, row)
        }
        if leaving and self._manifest and self._manifest.versions != manifest.versions:
            # Nothing else says which thts, on which machines, played the rows that leave.
            text = read_bytes(self._path / MANIFEST_FILE)
            write_result(self._path / f"outdated-{digest(text)[:8]}.json", text)
        if leaving:
            write_rows(self._outdated_file, aside)
        if len(staying) < len(self.rows):
            write_rows(self._rounds_file, staying)
        hardware = self._manifest.hardware if self._manifest else []
        self._describe(manifest.model_copy(update={"hardware": hardware}))
        self.rows, self._outdated = staying | returning, {}
        if returning or not self.rows:
            write_rows(self._rounds_file, self.rows)
        if any(map(is_current, aside)):
            write_rows(self._outdated_file, {k: v for k, v in aside.items() if not is_current(k)})
        with refusing_os_errors("write", self._rounds_file):
            self._appender = Appender(self._rounds_file)
        self._stack.callback(self._appender.close)
        return len(leaving), len(returning)

    def add(self, row: Row, machine: Machine | None) -> None:
        with refusing_os_errors("write", self._rounds_file):
            self._appender.add(row)
        if time.monotonic() > self._synced_at + _SECONDS_BETWEEN_SYNCS:
            self.sync()
        if machine and (manifest := self._manifest) and machine not in manifest.hardware:
            self._describe(manifest.model_copy(update={"hardware": [*manifest.hardware, machine]}))

    def sync(self) -> None:
        """Against a power cut."""
        with refusing_os_errors("write", self._rounds_file):
            self._appender.sync()
        self._synced_at = time.monotonic()

    def _describe(self, manifest: Manifest) -> None:
        if manifest != self._manifest:
            text = manifest.model_dump_json(indent=1) + "\n"
            write_result(self._path / MANIFEST_FILE, text.encode())
            self._manifest = manifest
