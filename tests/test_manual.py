"""The manual's code and the examples run as they are printed."""

import re
import runpy
import sys
from pathlib import Path

import pytest

import fastsurrogate as fs

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").glob("*.md"))]


def python_in(page):
    return "\n".join(re.findall(r"(?ms)^```python\n(.*?)^```", page.read_text(encoding="utf-8")))


@pytest.mark.parametrize("page", [page for page in PAGES if python_in(page)], ids=lambda page: page.name)
def test_python_blocks_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("page.py").write_text(python_in(page), encoding="utf-8")
    assert runpy.run_path("page.py", run_name="__main__")["fs"] is fs


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", page.read_text(encoding="utf-8")):
        linked = page.parent / (target or page.name)
        assert linked.exists()
        if anchor:
            headings = re.findall(r"(?m)^#+ (.*)", linked.read_text(encoding="utf-8"))
            assert anchor in [re.sub(r"[^\w -]", "", one).lower().replace(" ", "-") for one in headings], target


def test_the_api_pages_are_those_of_the_docstrings():
    """If this fails, run `python docs/make_api.py`."""
    made = runpy.run_path(str(ROOT / "docs" / "make_api.py"))["pages"]()
    assert {page.name: page.read_text(encoding="utf-8") for page in (ROOT / "docs").glob("api/*.md")} == made
    assert [name for name in fs.__all__ if f"## `fs.{name}`" not in "".join(made.values())] == []


@pytest.mark.parametrize("script", sorted((ROOT / "examples").glob("*.py")), ids=lambda script: script.name)
def test_examples_run(script, tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(sys, "argv", [str(script), str(tmp_path / "picture.png")])
    runpy.run_path(str(script), run_name="__main__")
    assert capsys.readouterr().out or (tmp_path / "picture.png").exists()
