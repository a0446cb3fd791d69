"""Writing a file whole or not at all."""

import os
import secrets
from pathlib import Path

from thts.errors import InputError, refusing_os_errors


def check_writable(path: str | os.PathLike[str]) -> None:
    """Lets long work fail before it starts."""
    with refusing_os_errors("write", path):
        target = Path(path).resolve()
        if target.exists() and not target.is_file():
            kind = "a folder" if target.is_dir() else "not a regular file"
            raise InputError(f"Cannot write {path}: it is {kind}.")
    if not target.parent.is_dir():
        raise InputError(f"Cannot write {path}: there is no folder {target.parent}.")
    if not os.access(target.parent, os.W_OK):
        raise InputError(f"Cannot write {path}: its folder is read-only.")


def write_atomically(path: str | os.PathLike[str], content: bytes) -> None:
    check_writable(path)
    target = Path(path).resolve()
    draft = target.with_name(f".{secrets.token_hex(8)}.draft")
    try:
        with draft.open("xb") as file:
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    except OSError as error:
        raise InputError(f"Cannot write {path}: {error.strerror}.") from None
    finally:
        draft.unlink(missing_ok=True)
