"""docs/reference.md against the code."""

import inspect
import re
from pathlib import Path

import pytest
import typer

import asnets
import envs
import thts
from asnets.training_settings import TrainingSettings
from envs.rules import make_rules
from thts.solvers.factored.solution import FactoredSettings
from thts_lab.cli import app

PAGE = (Path(__file__).parents[1] / "docs" / "reference.md").read_text(encoding="utf-8")
SECTIONS = dict(re.findall(r"^#+ ([^\n]*)\n(.*?)(?=^#|\Z)", PAGE, re.MULTILINE | re.DOTALL))
PUBLIC = {
    f"{package.__name__}.{name}": getattr(package, name)
    for package in (thts, asnets, envs)
    for name in package.__all__
}
CLASSES = [name for name, value in PUBLIC.items() if inspect.isclass(value)]
COMMANDS = typer.main.get_command(app).commands

# Users are given these, and never call their constructors.
RESULTS = {
    *(thts.Action, thts.Decision, thts.Domain, thts.FactoredSolution, thts.InputError),
    *(thts.Round, thts.Settings, thts.Solution, thts.State, thts.Task, asnets.Epoch, asnets.Prior),
}
# These lack an underscore only because our other modules use them.
INTERNAL = {
    "thts.Domain": {"definition"},
    "thts.Planner": {"queries"},
    "thts.Settings": {"is_admissible", "limits", "model_config", "needs_prior", "usual_batch"},
    "thts.State": {"bits"},
    "thts.Task": {"applicable_index", "bits_of", "words_of"},
    "asnets.ASNet": {"feature_table", "predicate_links"},
}


def spelt(name, value):
    """As the page writes it: what can be called has its signature, without types."""
    if not callable(value):
        return f"`{name}`"
    parameters = [
        parameter.replace(annotation=parameter.empty)
        for parameter in inspect.signature(value).parameters.values()
        if parameter.name != "self"
    ]
    signature = str(inspect.Signature(parameters)).replace("'", '"').replace("<factory>", "{}")
    return f"`{name}{signature}`"


@pytest.mark.parametrize("name", [name for name in PUBLIC if name not in CLASSES])
def test_every_function_is_listed_with_its_signature(name):
    assert spelt(name, PUBLIC[name]) in PAGE


@pytest.mark.parametrize("name", CLASSES)
def test_every_class_is_listed_with_its_members(name):
    kind, section = PUBLIC[name], SECTIONS[name]
    members = {*vars(kind), *inspect.get_annotations(kind)} - INTERNAL.get(name, set())
    entries = []
    if kind not in RESULTS:
        entries.append(spelt(name, kind))
        members -= inspect.signature(kind).parameters.keys()
    entries += [spelt(member, vars(kind).get(member)) for member in members if member[0] != "_"]
    assert [entry for entry in entries if entry not in section] == []


@pytest.mark.parametrize(
    ("section", "keywords"),
    [
        ("thts.FactoredSolution", FactoredSettings.model_fields),
        ("asnets", TrainingSettings.model_fields),
        ("envs.PPDDLEnv", make_rules.__kwdefaults__),
    ],
)
def test_keywords_that_no_signature_shows_are_listed(section, keywords):
    assert [keyword for keyword in keywords if f"`{keyword}`" not in SECTIONS[section]] == []


@pytest.mark.parametrize("name", COMMANDS)
def test_every_command_is_listed_with_just_its_flags(name):
    flags = {flag for option in COMMANDS[name].params for flag in option.opts if flag[0] == "-"}
    assert set(re.findall(r"--[a-z][a-z-]*", SECTIONS[f"thts {name}"])) == flags


def test_no_name_is_listed_that_is_gone():
    listed = re.findall(r"(?:`|### )((?:thts|asnets|envs)\.\w+)[`(\n]", PAGE)
    assert set(listed) == PUBLIC.keys()
