"""A prior's functions may be shared between threads."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

import envs
from tests.asnets.support import random_prior, states_with_a_choice


@pytest.mark.parametrize("device", [None, "cpu"])
@pytest.mark.parametrize("name", ["policy", "goal_probability"])
def test_threads_that_share_a_function_get_what_one_thread_gets(name, device):
    task = envs.load("stack-blocks:25")
    function = getattr(replace(random_prior(task), device=device), name)(task)
    states = states_with_a_choice(task, 40)
    alone, repeats = list(map(function, states)), 2 if device else 20
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(function, states * repeats)) == alone * repeats
