"""The manual's pages, for the tests that check them."""

import re
from pathlib import Path

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]
# Its code is quoted from slow scripts, so test_recipes.py alone runs it.
RECIPES_PAGE = ROOT / "docs/recipes.md"
PAGES_TO_RUN = [page for page in PAGES if page != RECIPES_PAGE]


def code_blocks(page, language):
    """Return the text of each of the page's fenced blocks in that language."""
    return re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL)


def prose(page):
    """Return the page's text without its fenced blocks."""
    return re.sub(r"```.*?```", "", page.read_text("utf-8"), flags=re.DOTALL)
