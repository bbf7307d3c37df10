import re
import shutil
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md")), *sorted(ROOT.glob("results/*.md"))]


def test_every_link_between_pages_leads_somewhere():
    links = [
        (page.name, page.parent / target)
        for page in PAGES
        for target in re.findall(r"\]\((?!https:)([^)#]+)", page.read_text(encoding="utf-8"))
    ]
    assert len(links) > 20
    assert [link for link in links if not link[1].exists()] == []


def require_shown(shown, output):
    """A line with a measurement in it depends on the machine, and is held only to its first word."""
    for line in shown.splitlines():
        if re.search(r"\d\.\d|\d%| s\b", line):
            assert re.match(r"\s*(\w*)", line)[1] in output, line
        else:
            assert line.split() in [own.split() for own in output.splitlines()], line


@pytest.mark.parametrize("name", ["network", "molecules", "own-model"])
def test_a_tutorial_runs_and_prints_what_it_shows(cli, examples, capsys, name):
    for table in examples.glob("*.csv"):
        shutil.copy(table, ".")
    blocks = re.findall(r"(?ms)^```(\w+)\n(.*?)^```", (ROOT / f"docs/tutorials/{name}.md").read_text(encoding="utf-8"))
    variables = {}
    assert len(blocks) > 3
    for kind, text in blocks:
        if kind == "python":
            exec(text, variables)
        elif kind == "text":
            require_shown(text, capsys.readouterr().out)
        for command, shown in re.findall(r"(?m)^\$ (.*)\n((?:[^$].*\n)*)", text):
            program, _, rest = command.partition(" ")
            require_shown(
                shown, cli(rest) if program == "glaudio" else subprocess.check_output(command.split(), text=True)
            )
