import re
from pathlib import Path

import pytest

from asnets.training_settings import TrainingSettings
from thts import Settings

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
EXAMPLES = {
    page.name: blocks
    for page in PAGES
    if page.name != "tutorial.md"  # it needs its files, so thts_lab/test_tutorial.py follows it
    and (blocks := re.findall(r"```python\n(.*?)```", page.read_text(), re.DOTALL))
}


@pytest.mark.parametrize("page", EXAMPLES)
def test_the_python_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = {}
    exec("\n".join(EXAMPLES[page]), names)
    task = names.get("task")
    assert task.applicable(task.initial_state) if task else names["decision"].action


@pytest.mark.parametrize(
    ("page", "model"), [("planning.md", Settings), ("training.md", TrainingSettings)]
)
def test_every_setting_is_explained(page, model):
    text = (ROOT / "docs" / page).read_text()
    assert [name for name in model.model_fields if not re.search(f"[`-]{name}[` ]", text)] == []


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for file, anchor in re.findall(r"]\((?!http)([^)#]+)#?([^)]*)\)", page.read_text()):
        headings = re.findall(r"^#+ (.*)", (page.parent / file).read_text(), re.MULTILINE)
        anchors = [re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in headings]
        assert not anchor or anchor in anchors
