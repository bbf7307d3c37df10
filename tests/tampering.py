"""Changing stored files as their authors could, so that it is not the checksums that refuse them."""

import json
from pathlib import Path

from glaudio.store.run import seal


def rewrite_record(run, old, new):
    record = Path(run, "run.json")
    text = record.read_text()
    assert old in text
    record.write_text(text.replace(old, new))
    try:
        json.loads(record.read_text())
    except ValueError:
        return
    seal(Path(run))
