"""Bundled domains, named by specs such as "cosanostra:30", and Gymnasium environments.

Importing this registers "thts/PPDDL-v0". What needs Numba is imported on first use.
"""

from typing import TYPE_CHECKING

import gymnasium

from thts.lazy import lazy_names

if TYPE_CHECKING:
    from envs.agent import Agent as Agent
    from envs.bundled import NAMES as NAMES
    from envs.bundled import domain_text as domain_text
    from envs.bundled import is_bundled as is_bundled
    from envs.bundled import load as load
    from envs.bundled import load_all as load_all
    from envs.bundled import problem_text as problem_text
    from envs.bundled import sizes as sizes
    from envs.environment import PPDDLEnv as PPDDLEnv
    from envs.vector import PPDDLVectorEnv as PPDDLVectorEnv

__all__, __getattr__ = lazy_names(__file__)

gymnasium.register(
    "thts/PPDDL-v0",
    entry_point="envs.environment:PPDDLEnv",
    vector_entry_point="envs.vector:PPDDLVectorEnv",
)
