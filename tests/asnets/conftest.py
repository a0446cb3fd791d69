import pytest

import asnets
import envs


@pytest.fixture(scope="session")
def pizza_prior():
    return asnets.train(envs.load_all("cosanostra:1-5"), seed=0, progress=False)


@pytest.fixture(scope="session")
def tire_prior():
    return asnets.train(envs.load_all("tireworld:1-3"), seed=0, progress=False)
