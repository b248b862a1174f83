import ast
import re
import runpy
from collections import defaultdict
from itertools import pairwise
from pathlib import Path

import pytest

import inlier

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted((ROOT / "docs").rglob("*.md"))]
CODE_PAGES = [ROOT / "CONTRIBUTING.md", ROOT / "docs/architecture.md", *sorted(ROOT.glob("docs/proofs/*.md"))]
NOT_OUR_CODE = {"inverted_cdf"}


@pytest.mark.parametrize("page", ["README.md", "docs/guide.md"])
def test_the_examples_run(page, monkeypatch):
    monkeypatch.chdir(ROOT)
    examples = re.findall(r"```python\n(.*?)```", (ROOT / page).read_text(), re.S)
    names = {}
    for example in examples:
        exec(example, names)
    assert {row["status"] for row in names["release"].to_dict()["results"]} == {"ok"}


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(), re.M)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_links_lead_somewhere(page):
    prose = re.sub(r"```.*?```", "", page.read_text(), flags=re.S)
    for path, anchor in re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", prose):
        target = page.parent / path if path else page
        assert target.exists(), path
        assert not anchor or anchor in anchors(target), f"{path}#{anchor}"


def test_the_api_reference_matches_the_docstrings():
    made = runpy.run_path(str(ROOT / "docs/make_api.py"))["page"]()
    assert (ROOT / "docs/api.md").read_text() == made, "run python docs/make_api.py"


def _is_assigned_attribute(node):
    return isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Store)


@pytest.fixture(scope="module")
def members():
    """For the name of each package, module and class in the source, the names that it defines."""
    found = defaultdict(set, inlier=set(inlier.__all__))
    for path in (ROOT / "src").rglob("*.py"):
        for package, part in pairwise(path.relative_to(ROOT).with_suffix("").parts):
            found[package].add(part)
        module = ast.parse(path.read_text())
        classes = [(node.name, node) for node in module.body if isinstance(node, ast.ClassDef)]
        for owner, scope in classes:
            found[owner] |= {node.attr for node in ast.walk(scope) if _is_assigned_attribute(node)}
        for owner, scope in [(path.stem, module), *classes]:
            for node in scope.body:
                named = getattr(node, "targets", [getattr(node, "target", node)])
                found[owner] |= {getattr(each, "name", getattr(each, "id", None)) for each in named}
    return found


@pytest.mark.parametrize("page", CODE_PAGES, ids=lambda page: page.name)
def test_the_code_that_a_page_names_exists(page, members):
    text, files = page.read_text(), [*(ROOT / "src").rglob("*.py"), *(ROOT / "tests").rglob("*.py")]
    missing = [
        name for name in re.findall(r"`([\w/]+\.py)`", text) if not any(file.match(name) for file in files)
    ]
    everything = set().union(*members.values())
    for name in set(re.findall(r"`([A-Za-z_][\w.]*)[`(]", text)) - NOT_OUR_CODE:
        parts = name.split(".")
        if parts[-1] in ("py", "json") or re.fullmatch(r"[a-z]+|[A-Z]+", name):
            continue  # A plain word may be a value, an option or a variable.
        if parts[0] not in everything or any(part not in members[owner] for owner, part in pairwise(parts)):
            missing.append(name)
    assert not missing
