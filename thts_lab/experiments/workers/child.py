"""A worker's process. It answers requests for as long as the process that started it lives."""

import os
import pickle
import queue
import shutil
import signal
import sys
import threading
from multiprocessing.connection import Connection
from pathlib import Path


def main(descriptor: int, copy: Path) -> None:
    # Nothing that a plug-in starts may keep the connection open, or a crash would go unnoticed.
    os.set_inheritable(descriptor, False)
    connection = Connection(descriptor)
    os.register_at_fork(after_in_child=connection.close)
    inbox: queue.SimpleQueue[bytes] = queue.SimpleQueue()

    def leave() -> None:
        shutil.rmtree(copy, ignore_errors=True)
        os.killpg(os.getpid(), signal.SIGKILL)  # it leads a group of its own

    def listen() -> None:
        """In a thread, so that the parent's end is noticed in mid-round, however it came."""
        try:
            while True:
                inbox.put(connection.recv_bytes())
        except (EOFError, OSError):
            leave()

    threading.Thread(target=listen, daemon=True).start()
    from thts.errors import InputError
    from thts_lab.experiments.fingerprints import is_own_version
    from thts_lab.experiments.workers.player import Player

    payload = pickle.loads(inbox.get())
    player, modules_checked = Player(payload, copy), 0
    while True:
        answer: object = player.answer(pickle.loads(inbox.get()))
        # thts is imported from where it is installed, and some of it only when first used.
        if len(sys.modules) != modules_checked:
            modules_checked = len(sys.modules)
            if not is_own_version(payload.version):
                answer = InputError(
                    "The code of thts has changed since this run began. Run the command again."
                )
        try:
            connection.send(answer)
        except OSError:
            leave()


if __name__ == "__main__":
    main(int(sys.argv[1]), Path(sys.argv[2]))
