import re
from pathlib import Path

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")), *sorted(ROOT.glob("results/*.md"))]


def test_every_link_between_pages_leads_somewhere():
    links = [
        (page.name, page.parent / target)
        for page in PAGES
        for target in re.findall(r"\]\((?!https:)([^)#]+)", page.read_text(encoding="utf-8"))
    ]
    assert len(links) > 20
    assert [link for link in links if not link[1].exists()] == []
