import gc
import weakref

import numpy as np
import pytest

from thts.compiled.records import Floats, Record, Rows, record


@record
class Shelf(Record):
    height: float
    weights: Floats


@pytest.mark.parametrize(
    "misspell",
    [
        lambda: Shelf(hieght=2),
        lambda: setattr(Shelf(), "hieght", 2),
        lambda: Shelf().copied(hieght=2),
        lambda: setattr(Rows(Shelf, 1)[0], "hieght", 2),
    ],
    ids=["keyword", "assignment", "copy", "row"],
)
def test_an_unknown_field_is_refused_by_name(misspell):
    with pytest.raises(AttributeError, match=r"Shelf.*hieght"):
        misspell()


def test_attached_objects_are_neither_fields_nor_copied():
    shelf = Shelf()
    vars(shelf)["note"] = 1
    assert vars(weakref.proxy(shelf)) == {"note": 1} and not vars(shelf.copied())
    with pytest.raises(AttributeError, match="note"):
        shelf.note = 2


def test_a_copy_keeps_alive_the_arrays_that_it_shares():
    shelf = Shelf(height=1, weights=[1, 2])
    address, copy = shelf.weights.ctypes.data, shelf.copied(height=2)
    assert (shelf.height, copy.height) == (1, 2)
    del shelf
    gc.collect()
    assert copy.weights.ctypes.data == address and copy.weights.tolist() == [1, 2]
    assert copy.copied(weights=np.ones(3)).weights.size == 3 and copy.weights.size == 2
    assert Shelf(height=3).copied().height == 3
