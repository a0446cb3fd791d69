"""The errors that bad input raises. The command line prints them and exits with status 2."""

import difflib
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from numbers import Integral


class InputError(ValueError):
    """Something the user gave us is wrong; the message says what, and how to mend it."""


def printable(text: str) -> str:
    """With control characters spelt out, so that a terminal shows them and obeys none."""
    return "".join(c if c.isprintable() else ascii(c)[1:-1] for c in text)


def suggestion(name: str, known: Iterable[str]) -> str:
    """A sentence to append to a message about an unknown name, or nothing if none is close."""
    close = difflib.get_close_matches(name, list(known), n=1)
    return f' Did you mean "{close[0]}"?' if close else ""


def unknown_name(kind: str, name: str, known: Iterable[str]) -> InputError:
    """The error for a name outside a short list, which it spells out."""
    names = list(known)
    return InputError(
        f'Unknown {kind} "{name}".{suggestion(name, names)} Choose from: {", ".join(names)}.'
    )


def checked_name(kind: str, name: str, known: Collection[str]) -> str:
    if name not in known:
        raise unknown_name(kind, str(name), known)
    return name


@contextmanager
def refusing_os_errors(verb: str, path: object) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise InputError(f"Cannot {verb} {path}: {error.strerror}.") from None


def checked_seed(seed: object) -> int | None:
    """None asks for fresh randomness."""
    if seed is not None and not (isinstance(seed, Integral) and int(seed) >= 0):
        raise InputError(f"The seed must be a whole number, 0 or more, not {seed!r}.")
    return None if seed is None else int(seed)
