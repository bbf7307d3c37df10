"""Which character separates a text table's cells, judged from its first lines."""

import re
from collections import Counter
from typing import NamedTuple

from glaudio.errors import ambiguity
from glaudio.tables.numerals import is_number

SPACES = " "
"""Any run of spaces and tabs."""
MARKS = {"tab": "\t", "semicolon": ";", "bar": "|", "comma": ",", "space": SPACES}
NAMES = {mark: name for name, mark in MARKS.items()}
COMMENT = ("#", "%")
SAMPLE_LINES = 200
QUOTED = re.compile(r'(?<![^\s;|,])"[^"]*+(?:""[^"]*+)*+"')


class Layout(NamedTuple):
    separator: str
    width: int


def layout(text: str, origin: str, given: str | None) -> Layout:
    """A separator that is ``given`` holds wherever it cuts the lines, since two tables may differ."""
    lines = _sample(text)
    if not lines:
        return Layout(",", 1)
    widths = {mark: [len(_cells(line, mark)) for line in lines] for mark in NAMES}
    usual = {mark: _commonest(found) for mark, found in widths.items()}
    cut = {mark: widths[mark].count(usual[mark]) if usual[mark] > 1 else 0 for mark in NAMES}
    if given and 2 * cut[MARKS[given]] >= len(lines):
        return Layout(MARKS[given], usual[MARKS[given]])

    half = len(lines) // 2  # Titles come first, so the second half is the table's own.
    regular = [mark for mark in NAMES if widths[mark][-1] > 1 and set(widths[mark][half:]) == {widths[mark][-1]}]
    common = [mark for mark in NAMES if 2 * sum(width > 1 for width in widths[mark]) >= len(lines)]
    regular = [mark for mark in regular if mark in common] or regular
    if len(regular) > 1:
        mark = _best_explanation(regular, lines[half:], cut, origin)
        return Layout(mark, widths[mark][-1])
    # Text may hold evenly spaced words, so a mark that is in most lines is preferred, even where some are ragged.
    marks = [mark for mark in common if mark != SPACES]
    if regular == [SPACES]:  # Unless it is a tab, which is a space too, or a decimal comma.
        words = [word for line in lines[half:] for word in _cells(line, SPACES)]
        marks = [mark for mark in marks if not all(_makes_sense(mark, word, SPACES) for word in words)]
    if regular and (regular != [SPACES] or not marks) and 2 * cut[regular[0]] >= len(lines):
        return Layout(regular[0], usual[regular[0]])
    if marks:
        mark = max(marks, key=cut.__getitem__)
        return Layout(mark, usual[mark])
    if 2 * cut[SPACES] > len(lines):
        return Layout(SPACES, usual[SPACES])
    return Layout(regular[0], widths[regular[0]][-1]) if regular and regular != [SPACES] else Layout(",", 1)


def _sample(text: str) -> list[str]:
    """The first lines that are not comments, with a placeholder for each quoted cell."""
    lines = re.split(r"\r\n?|\n", QUOTED.sub("text", text), maxsplit=10 * SAMPLE_LINES)[: 10 * SAMPLE_LINES]
    lines = [line for line in lines if line.strip(' \t;|,"') and not line.lower().startswith("sep=")]
    return ([line for line in lines if not line.startswith(COMMENT)] or lines)[:SAMPLE_LINES]


def _cells(line: str, mark: str) -> list[str]:
    return re.split("[ \t]+", line.strip(" \t")) if mark == SPACES else [cell.strip() for cell in line.split(mark)]


def _commonest(widths: list[int]) -> int:
    """Of two equally common widths the later wins, since titles come first."""
    counts = Counter(width for width in reversed(widths) if width > 1)
    return counts.most_common(1)[0][0] if counts else 1


def _best_explanation(marks: list[str], lines: list[str], cut: dict[str, int], origin: str) -> str:
    """Of several marks that cut every line evenly: the one under which the others make sense inside cells.

    Failing that, the one that cuts the header too.
    """
    cells = {mark: [cell for line in lines for cell in _cells(line, mark)] for mark in marks}
    if any(all(len(cell.split()) < 2 for cell in cells[mark]) for mark in marks if mark != SPACES):
        marks = [mark for mark in marks if mark != SPACES]  # The spaces only pad another mark.
    sensible = [
        mark
        for mark in marks
        if all(_makes_sense(rival, cell, mark) for rival in marks if rival != mark for cell in cells[mark])
    ]
    best, *others = sorted(sensible or marks, key=lambda mark: -cut[mark])
    if others and cut[others[0]] == cut[best]:
        rivals = best, others[0]
        readings = [f"cut at each {NAMES[mark]}, as {_cells(lines[-1], mark)!r:.80}" for mark in rivals]
        raise ambiguity(f"The rows of {origin}", readings, " or ".join(f"--separator {NAMES[m]}" for m in rivals))
    return best


def _makes_sense(rival: str, cell: str, separator: str) -> bool:
    """Whether a cell could hold the ``rival`` mark as it does."""
    if rival not in cell:
        return True
    if rival == SPACES:
        return is_number(cell) or not all(map(is_number, cell.split()))
    if separator == "\t":
        return not cell.endswith(rival)
    return rival == "," and (is_number(cell) or "," not in cell.replace(", ", ""))
