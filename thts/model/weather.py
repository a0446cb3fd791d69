"""A random nature. One number, the weather, fixes a distribution in every credal set.

It lies a random part of the way from a centre to a random extreme; see `weather_tables`.
"""

from thts.compiled.kernels import kernel
from thts.compiled.machine import uniform_at
from thts.model.operators import Operators


@kernel
def draw_in_weather(operators: Operators, choice: int, weather: int, luck: float) -> int:
    """A position in `children`."""
    credal = operators.credal_sets[operators.credal[choice]]
    strength = uniform_at(weather, 2 * credal.weather_key)
    extreme = int(uniform_at(weather, 2 * credal.weather_key + 1) * credal.extreme_count)
    first, shares = operators.child_start[choice], operators.weather_shares
    for branch in range(credal.width - 1):
        centre = shares[credal.first_weather + branch]
        far = shares[credal.first_weather + (1 + extreme) * credal.width + branch]
        luck -= centre + strength * (far - centre)
        if luck < 0:
            return first + branch
    return first + credal.width - 1
