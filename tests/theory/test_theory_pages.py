import doctest
import re
from pathlib import Path
from types import SimpleNamespace

import pytest

DOCS = Path(__file__).parents[2] / "docs"


@pytest.mark.parametrize("page", ["theory.md", "audit.md"])
def test_the_examples_print_what_the_page_says(page, monkeypatch):
    # A stopped clock, so that a busy machine cannot cut an audit short.
    stopped = SimpleNamespace(monotonic=lambda: 0.0)
    monkeypatch.setattr("inlier._audit.pair_search.time", stopped)
    monkeypatch.setattr("inlier._audit.procedure.time", stopped)
    blocks = re.findall(r"```pycon\n(.*?)```", (DOCS / page).read_text(encoding="utf-8"), re.DOTALL)
    # A blank line in an example's output is part of that output.
    source = "\n".join(block.replace("\n\n", "\n<BLANKLINE>\n") for block in blocks)
    failed, attempted = doctest.DocTestRunner().run(
        doctest.DocTestParser().get_doctest(source, {}, page, page, 0)
    )
    assert attempted > 0
    assert failed == 0


def test_the_pictures_on_the_page_exist():
    pictures = re.findall(r"\]\((images/.*?)\)", (DOCS / "theory.md").read_text(encoding="utf-8"))
    assert len(pictures) == 3
    assert all((DOCS / picture).is_file() for picture in pictures)
