import gc
import math

import numpy as np
import pytest

from thts.compiled.entries import Entry
from thts.compiled.machine import Random, clock, lowest_bit, now, uniform, without_lowest_bit
from thts.compiled.memory import zeros
from thts.compiled.records import Floats, Int32, Record, Rows, record


@record
class Item(Record):
    taken: bool
    count: Int32
    price: float


@record
class Basket(Record):
    items: Rows[Item]
    numbers: Floats
    random: Random


@Entry
def total(basket: Basket) -> float:
    amount = 0.0
    for index in range(len(basket.items)):
        item = basket.items[index]
        amount += item.count * item.price * basket.numbers[index]
        item.taken = True
    return amount


@Entry
def draw(basket: Basket) -> None:
    for index in range(len(basket.numbers)):
        basket.numbers[index] = uniform(basket.random)


@Entry
def sum_of_positions(word: int) -> int:
    result = 0
    while word:
        result += lowest_bit(word)
        word = without_lowest_bit(word)
    return result


@Entry
def read_clock() -> float:
    return now()


def test_python_and_kernels_share_a_records_fields_and_it_keeps_its_arrays_alive():
    basket = Basket(items=Rows(Item, 2), numbers=np.array([1, 10]))
    basket.items[0].count, basket.items[0].price = 3, 0.5
    basket.items[1].count, basket.items[1].price = -2, 4
    gc.collect()
    assert total(basket) == 1.5 - 80
    assert basket.items[1].taken


@pytest.mark.parametrize(("word", "expected"), [(0, 0), (0b10110, 7), (-(2**63), 63), (-1, 2016)])
def test_walking_the_set_bits_includes_the_sign_bit(word, expected):
    assert sum_of_positions(word) == expected


def test_random_numbers_are_those_of_splitmix64():
    basket = Basket(numbers=np.zeros(2), random=Random(0))
    draw(basket)
    published = [0xE220A8397B1DCDAF, 0x6E789E6AA1B965F4]
    assert basket.numbers.tolist() == [(bits >> 11) / 2**53 for bits in published]


def test_kernels_and_python_read_one_clock():
    assert clock() - 1e-6 <= read_clock() <= clock() + 1e-6


@pytest.mark.parametrize("shape", [(0,), (3, 5), (1 << 21,)])
def test_zeros_are_aligned_and_writable(shape):
    array = zeros(shape, np.int32)
    array += 1
    assert (array.shape, array.sum()) == (shape, math.prod(shape))
    assert array.size == 0 or array.ctypes.data % 64 == 0
