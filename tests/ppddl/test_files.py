"""Files as they come, whole and damaged."""

import re
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import thts
from thts.errors import InputError
from thts.ppddl import PPDDLError, read_files, read_text

FIXTURES = Path(__file__).parents[1] / "fixtures"
VALID = [
    "add-wins",
    "free-cycle",
    "harmful-condition",
    "independent-effects",
    "measured-grasp",
    "old-state-conditions",
    "shared-literal",
    "types-and-constants",
]
DOMAIN = "(define (domain d)\n; a comment\n(:predicates (p)))\n"
FIRST = "(define (problem First) (:domain d) (:init (p)))\n"
SECOND = "(define (problem second) (:domain D) (:goal (p)))\n"


def fixture_text(name):
    return (FIXTURES / f"{name}.pddl").read_text()


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("name", VALID)
@pytest.mark.parametrize(
    "save",
    [
        pytest.param(lambda text: text.upper().encode(), id="upper case"),
        pytest.param(lambda text: text.replace("\n", "\r\n").encode(), id="crlf"),
        pytest.param(lambda text: text.replace("\n", "\r").encode(), id="cr"),
        pytest.param(lambda text: text.encode("utf-8-sig"), id="byte-order mark"),
        pytest.param(lambda text: f"; Thiébaux (\n{text}".encode("latin-1"), id="latin-1 comment"),
        pytest.param(lambda text: text.replace(" ", "\xa0\t").encode(), id="odd spaces"),
        pytest.param(lambda text: text.encode("utf-8-sig") * 2, id="joined to itself"),
    ],
)
def test_how_a_file_is_saved_changes_nothing(tmp_path, name, save):
    file = tmp_path / "saved.pddl"
    file.write_bytes(save(fixture_text(name)))
    assert read_files(file).problem() == read_text(fixture_text(name)).problem()


@pytest.mark.parametrize("ending", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("name", "line", "message"), [("bad-name", 6, '"heads"'), ("bad-sum", 5, "up to 1.1,")]
)
def test_a_bad_file_is_refused_at_its_line(name, line, message, ending):
    with pytest.raises(PPDDLError, match=message) as caught:
        read_text(fixture_text(name).replace("\n", ending)).problem()
    assert caught.value.line == line


def test_an_accent_is_the_same_composed_or_not():
    task = thts.loads(
        """(define (domain d) (:predicates (at ?x)) (:action go :parameters (?x) :effect (at ?x)))
        (define (problem p) (:domain d) (:objects cafe\u0301) (:goal (at caf\u00e9)))"""
    )
    (arrived,) = task.successors(task.initial_state, "(go caf\u00e9)")
    assert task.is_goal(arrived.state)
    assert task.state(["(at cafe\u0301)"]) == arrived.state
    assert task.action("(go cafe\u0301)") == task.action("(go caf\u00e9)")


def test_an_error_names_its_file():
    with pytest.raises(PPDDLError, match=r"bad-sum\.pddl:5:\d+: The probabilities"):
        read_files(FIXTURES / "bad-sum.pddl").problem()


def test_definitions_come_in_any_order_and_any_grouping():
    expected = read_text(DOMAIN + FIRST).problem()
    assert read_text(FIRST, DOMAIN).problem() == expected
    assert read_text(FIRST + DOMAIN, DOMAIN.upper()).problem() == expected


def test_one_of_several_problems_is_picked_by_name():
    definitions = read_text(SECOND, DOMAIN, FIRST)
    assert definitions.problem_names == ["second", "first"]
    assert definitions.problem("FIRST").name == "first"
    with pytest.raises(InputError, match=r"second, first.*problem= or --problem"):
        definitions.problem()
    with pytest.raises(InputError, match='Did you mean "first"'):
        definitions.problem("frist")


def test_a_problem_picks_its_own_domain_among_several():
    definitions = read_text("(define (domain other))", DOMAIN, FIRST)
    assert definitions.problem().domain.name == "d"
    with pytest.raises(InputError, match="2 domains: other, d"):
        definitions.domain()


def test_a_missing_half_is_asked_for():
    with pytest.raises(InputError, match="no problem in"):
        read_text(DOMAIN).problem()
    with pytest.raises(InputError, match="no domain in"):
        read_text(FIRST).domain()
    with pytest.raises(InputError, match="No PPDDL"):
        read_files()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"; only a comment", "is empty"),
        (bytes(range(256)), "binary"),
        (DOMAIN.encode("utf-16"), "Save it as UTF-8"),
        (b"(define (domain caf\xe9))", "Expected a name"),
    ],
    ids=["empty", "comment", "binary", "utf-16", "latin-1 name"],
)
def test_a_file_that_holds_no_ppddl_is_refused(tmp_path, content, message):
    file = tmp_path / "odd.pddl"
    file.write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_files(file)


@pytest.mark.parametrize(
    ("path", "message"),
    [
        (FIXTURES / "add-wnis.pddl", r"No such file.*Did you mean .*add-wins\.pddl"),
        (FIXTURES, "is a directory"),
        (FIXTURES / "add-wins.pddl" / "inner", "Cannot read"),
        (DOMAIN, "not PPDDL text"),
        (3, "not int"),
    ],
    ids=["missing", "directory", "under a file", "text", "number"],
)
def test_a_path_that_cannot_be_read_is_refused(path, message):
    with pytest.raises(InputError, match=message):
        read_files(path)


@pytest.mark.filterwarnings("error")
def test_every_public_problem_is_read(benchmarks):
    count = 0
    for file in sorted(benchmarks.rglob("*.pddl")):
        files = [file]
        if "(domain " not in file.read_text(errors="replace"):
            files += [*file.parent.glob("domain.pddl"), *file.parent.glob("triangle-tire.pddl")]
        definitions = read_files(*files)
        domain = definitions.domain()
        for name in definitions.problem_names:
            assert definitions.problem(name).domain is domain
            count += 1
    assert count > 130


STRAY = ["", "(", ")", "()", "-", "?", "?x", ";", "0", "1/0", "-1", "=", "and", "not", "é", "İ"]
STRAY += ["(either)", "forall", "probabilistic", "increase", "reward", ":goal", "(:functions (f))"]
STRAY += ["(- 1)", "/", "*", "1e99", "2", "(p-grasp cup)", "(probabilistic 1 ())"]


@st.composite
def damaged_files(draw):
    """A valid file with a few words, brackets or innermost groups replaced, added or removed."""
    pieces = re.findall(r"\([^()]*\)|[()]|[^\s()]+", fixture_text(draw(st.sampled_from(VALID))))
    pieces = pieces[pieces.index("(") :]
    for _ in range(draw(st.integers(1, 3))):
        start = draw(st.integers(0, len(pieces) - 1))
        new = draw(st.sampled_from(STRAY) | st.sampled_from(pieces))
        if pieces[start].startswith("(") and draw(st.booleans()):
            words = re.findall(r"[()]|[^\s()]+", pieces[start])
            words[draw(st.integers(0, len(words) - 1))] = new
            new = " ".join(words)
        pieces[start : start + draw(st.integers(0, 1))] = [new]
    return "\n".join(pieces)


@pytest.mark.filterwarnings("ignore::thts.ppddl.PPDDLWarning")
@settings(derandomize=True, max_examples=600, deadline=None, database=None)
@given(damaged_files())
def test_a_damaged_file_loads_or_gives_a_positioned_error(text):
    try:
        for name in read_text(text).problem_names:
            thts.loads(text, problem=name)
    except PPDDLError as error:
        assert error.line_text == text.split("\n")[error.line - 1]
        assert not error.line_text[error.column - 1].isspace()
        assert str(error).endswith("^")
