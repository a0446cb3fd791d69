"""Run by a Python that has stormpy: builds a PRISM file, checks one formula, and prints JSON."""

import json
import sys
import time

import stormpy

path, formula, nature = sys.argv[1:]
program = stormpy.parse_prism_program(path)
(query,) = stormpy.parse_properties(formula, program)
environment = stormpy.environments.Environment()
environment.solver().min_max().precision = stormpy.Rational(1e-9)
modes = stormpy.UncertaintyResolutionMode
started = time.perf_counter()
model = stormpy.build_model[stormpy.Interval](program, [query])
result = stormpy.model_checking(
    model,
    query,
    only_initial_states=True,
    uncertainty_resolution_mode=modes.ROBUST if nature == "worst" else modes.COOPERATIVE,
    environment=environment,
)
seconds = time.perf_counter() - started
print(json.dumps([result.get_value(model.initial_states[0]), seconds, model.nr_states]))
