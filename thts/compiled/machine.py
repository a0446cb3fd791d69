"""What kernels need from the machine: bit tricks, random numbers and the clock."""

import time
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils

from thts.compiled.kernels import inline
from thts.compiled.pointers import primitive
from thts.compiled.records import Record, UInt64, Words, record

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_MIX_1 = np.uint64(0xBF58476D1CE4E5B9)
_MIX_2 = np.uint64(0x94D049BB133111EB)


@primitive
def lowest_bit(_: Any, word: Any) -> Any:
    """The position of the lowest set bit of a word that is not 0."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.cttz(arguments[0], cgutils.true_bit)

    return types.int64(types.int64), generate


@primitive
def without_lowest_bit(_: Any, word: Any) -> Any:
    # Numba's own subtraction assumes that signed integers never overflow.
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.and_(arguments[0], builder.sub(arguments[0], cgutils.intp_t(1)))

    return types.int64(types.int64), generate


@inline
def bit(words: Words, position: int) -> int:
    return (words[position >> 6] >> (position & 63)) & 1


@inline
def set_bit(words: Words, position: int) -> None:
    words[position >> 6] |= 1 << (position & 63)


@inline
def copy_words(source: Words, target: Words) -> None:
    for index in range(len(source)):
        target[index] = source[index]


@inline
def scramble(bits: UInt64) -> UInt64:
    """SplitMix64's output function."""
    bits = (bits ^ (bits >> 30)) * _MIX_1
    bits = (bits ^ (bits >> 27)) * _MIX_2
    return bits ^ (bits >> 31)


@record
class Random(Record):
    """A SplitMix64 generator."""

    counter: UInt64


@inline
def uniform(random: Random) -> float:
    """A number in [0, 1)."""
    random.counter += _GOLDEN
    return np.int64(scramble(random.counter) >> 11) * 2.0**-53


@inline
def uniform_at(seed: int, position: int) -> float:
    """A number in [0, 1) that depends on these two alone."""
    bits = scramble(scramble(np.uint64(seed) * _GOLDEN) + np.uint64(position) * _GOLDEN)
    return np.int64(bits >> 11) * 2.0**-53


@inline
def below(random: Random, count: int) -> int:
    return int(uniform(random) * count)


def clock() -> float:
    """Python's reading of the clock that `now` reads."""
    return time.clock_gettime(time.CLOCK_MONOTONIC)


@primitive
def now(_: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        timespec = cgutils.alloca_once(builder, ir.LiteralStructType([cgutils.intp_t] * 2))
        kind = ir.FunctionType(cgutils.int32_t, [cgutils.int32_t, timespec.type])
        read = cgutils.get_or_insert_function(builder.module, kind, "clock_gettime")
        builder.call(read, [cgutils.int32_t(time.CLOCK_MONOTONIC), timespec])
        seconds, nanoseconds = (
            builder.sitofp(builder.extract_value(builder.load(timespec), part), ir.DoubleType())
            for part in (0, 1)
        )
        return builder.fadd(seconds, builder.fmul(nanoseconds, ir.DoubleType()(1e-9)))

    return types.float64(), generate
