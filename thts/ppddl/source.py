"""Text with a name, its tokens, and the errors that point into it."""

from __future__ import annotations

import os
import re
import unicodedata
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from thts.errors import InputError, printable, suggestion

MAX_CHARACTERS = 8_000_000
_EXCERPT_WIDTH = 100

# A comment, a bracket or a word. "?" always starts a word, as in "(on ?x?y)". Byte-order marks
# count as space, because joining files leaves them in the middle.
_TOKEN = re.compile(r";[^\r\n]*|[()]|[^\s();\ufeff][^\s();?\ufeff]*")
_LINE_END = re.compile(r"\r\n?|\n")
_LONG_WORD = re.compile(r'([^\s"]{80})[^\s"]+')


class PPDDLError(InputError):
    """A mistake at a place in the text. Lines and columns count from 1."""

    def __init__(self, message: str, file: str, line: int, column: int, line_text: str) -> None:
        super().__init__(message, file, line, column, line_text)
        self.message = message
        self.file = file
        self.line = line
        self.column = column
        self.line_text = line_text

    def __str__(self) -> str:
        start = max(0, min(self.column - _EXCERPT_WIDTH // 2, len(self.line_text) - _EXCERPT_WIDTH))
        end = start + _EXCERPT_WIDTH
        before = "..." if start else ""
        after = "..." if end < len(self.line_text) else ""
        excerpt = "".join(c if c.isprintable() else " " for c in self.line_text[start:end])
        indent = " " * (len(before) + self.column - 1 - start)
        return (
            f"{self.file}:{self.line}:{self.column}: {self.message}\n"
            f"    {before}{excerpt}{after}\n"
            f"    {indent}^"
        )


class PPDDLWarning(UserWarning):
    """A slip that leaves the meaning of the text clear."""


class Source:
    """One file or string. Places in it are token numbers, until an error needs a line."""

    def __init__(self, name: str, text: str) -> None:
        if len(text) > MAX_CHARACTERS:
            raise InputError(f"{name} is too large: the limit is {MAX_CHARACTERS:,} characters.")
        if "\0" in text:
            raise InputError(f"{name} is binary or UTF-16, not PPDDL text. Save it as UTF-8.")
        self.name = name
        self.text = unicodedata.normalize("NFC", text)  # an accent may be a character of its own

    def tokens(self) -> list[str]:
        """In lower case, comments included."""
        return _TOKEN.findall(self.text.lower())

    def error(self, token_number: int, message: str) -> PPDDLError:
        offset = next(islice(_TOKEN.finditer(self.text), token_number, None)).start()
        lines_so_far = _LINE_END.split(self.text[:offset])
        rest_of_line = _LINE_END.split(self.text[offset:], maxsplit=1)[0]
        # Messages quote words from the text, which may be huge or hold invisible characters.
        clipped = _LONG_WORD.sub(r"\1...", message)
        return PPDDLError(
            printable(clipped),
            self.name,
            len(lines_so_far),
            len(lines_so_far[-1]) + 1,
            lines_so_far[-1] + rest_of_line,
        )


class Place(NamedTuple):
    """Where something is written, for mistakes that show only once it is ground."""

    source: Source
    token_number: int

    def error(self, message: str) -> PPDDLError:
        return self.source.error(self.token_number, message)


def open_source(path: str | os.PathLike[str]) -> Source:
    if not isinstance(path, str | os.PathLike):
        raise InputError(f"Expected the path of a PPDDL file, not {type(path).__name__}.")
    if "(define" in str(path).lower():
        raise InputError("Expected the path of a file, not PPDDL text. thts.loads reads text.")
    file = Path(path)
    try:
        with file.open(encoding="utf-8-sig", errors="replace") as stream:
            text = stream.read(MAX_CHARACTERS + 1)
    except FileNotFoundError:
        neighbours = [str(neighbour) for neighbour in file.parent.glob("*ddl")]
        raise InputError(f"No such file: {file}.{suggestion(str(file), neighbours)}") from None
    except IsADirectoryError:
        raise InputError(f"{file} is a directory. Name the PPDDL files in it.") from None
    except (OSError, ValueError) as error:
        raise InputError(f"Cannot read {file}: {getattr(error, 'strerror', error)}.") from None
    return Source(str(file), text)
