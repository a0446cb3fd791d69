"""From atoms as text to a packed state, and back. A simulator does this at every step."""

from collections.abc import Iterable
from functools import cached_property

import numpy as np

from thts.errors import InputError
from thts.model.applicability import pack, unpack
from thts.model.grounding.atoms import ALWAYS, Atoms
from thts.ppddl import read_atoms
from thts.ppddl.from_python.fragments import strings_of
from thts.ppddl.lifted import Atom, Problem

_USE_REPLACE = "Use task.replace(init=...) to make a task that starts there."


class StateText:
    """The static atoms that are true are numbered here too, after the state's own."""

    def __init__(self, problem: Problem, atoms: Atoms, word_count: int) -> None:
        self._problem, self._atoms, self._word_count = problem, atoms, word_count
        self._read: dict[str, list[int]] = {}

    def bits(self, texts: Iterable[str]) -> bytes:
        numbers, count = [], self._atoms.count
        for text in strings_of(texts, "atoms"):
            numbers += self._read.get(text) or self._numbers(text)
        true = np.zeros(count + len(self._static), bool)
        true[numbers] = True
        if 0 < np.count_nonzero(true[count:]) < len(self._static):
            self._check_static(true[count:].tolist())
        return pack(true[:count], self._word_count).tobytes()

    def fluent_texts(self, bits: bytes) -> list[str]:
        texts = self._fluent_texts
        return [texts[n] for n in unpack(np.frombuffer(bits, np.int64)).nonzero()[0].tolist()]

    @cached_property
    def static_texts(self) -> list[str]:
        return list(map(str, self._static))

    @cached_property
    def _fluent_texts(self) -> list[str]:
        return list(map(str, self._atoms.fluent))

    @cached_property
    def _static(self) -> dict[Atom, int]:
        true = (atom for atom, number in self._atoms.number.items() if number == ALWAYS)
        return {atom: number for number, atom in enumerate(true, self._atoms.count)}

    def _numbers(self, text: str) -> list[int]:
        numbers = [self._number(atom) for atom in read_atoms(self._problem, text)]
        if len(numbers) == 1:  # whole states in one string would pile up
            self._read[text] = numbers
        return numbers

    def _number(self, atom: Atom) -> int:
        if (number := self._static.get(atom, self._atoms.number.get(atom))) is not None:
            return number
        if atom.name in self._atoms.first:
            raise InputError(f"{atom} is unreachable from the initial state. {_USE_REPLACE}")
        raise InputError(f"{atom} is static, and false in this task. {_USE_REPLACE}")

    def _check_static(self, given: list[bool]) -> None:
        pairs = list(zip(self._static, given, strict=True))
        listed = {atom.name for atom, is_given in pairs if is_given}
        for atom, is_given in pairs:
            if not is_given and atom.name in listed:
                raise InputError(
                    f"{atom} is static and true in this task, but missing. "
                    f'List every "{atom.name}" atom or none. {_USE_REPLACE}'
                )
