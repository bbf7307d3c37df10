"""New data is read as a whole and as in training, however many batches it goes through."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import glaudio
from glaudio import GLAudioError
from glaudio.workflow import batches

ROWS = 6


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    folder, random = tmp_path_factory.mktemp("doses"), np.random.default_rng(0)
    columns = {
        "smiles": ["C" * (1 + i % 9) + "O" for i in range(60)],
        "dose": random.uniform(0, 2000, 60),
        "day": pd.date_range("2020-01-01", periods=60, freq="6D").strftime("%d/%m/%Y"),
        "sites": random.choice(["1,2", "3"], 60),
        "y": random.normal(size=60),
    }
    roles = {"extra": ["dose", "day", "sites"], "date": "day", "categorical": "sites", "split": "random"}
    graph = glaudio.prepare(molecules=pd.DataFrame(columns), target="y", **roles)
    glaudio.train(glaudio.encode(graph, folder / "s.h5", steps=2), folder / "run", decoder="mlp", epochs=1)
    return glaudio.load(folder / "run")


@pytest.fixture(autouse=True)
def one_row_a_batch(monkeypatch):
    monkeypatch.setattr(batches, "cuts", lambda costs, room: np.arange(1, len(costs)))


def table(first, others):
    Path("new.csv").write_text("\n".join(["smiles;dose;day;sites;y", first, *[others] * ROWS]))
    return "new.csv"


@pytest.mark.parametrize(
    ("first", "others", "dose", "day"),
    [
        ("0,5;2020-01-25", "1.234;2020-01-25", 1234, "2020-01-25"),
        ("0,5;2020-01-25", "1,234;2020-01-25", 1.234, "2020-01-25"),
        ("5;01/25/2020", "5;02/09/2020", 5, "2020-02-09"),
        ("5;2020-01-25", "5;02/09/2020", 5, "2020-09-02"),
    ],
)
def test_one_row_shows_how_all_are_written(model, first, others, dose, day):
    found = model.predict(molecules=table(f"CCO;{first};3;1", f"CCO;{others};3;1"))
    clean = pd.DataFrame({"smiles": ["CCO"], "dose": dose, "day": day, "sites": "3"})
    assert found["y"][1:].tolist() == pytest.approx([model.predict(molecules=clean)["y"].item()] * ROWS)


def test_so_it_does_for_the_labels(model):
    written = model.evaluate(molecules=table("CCO;5;2020-01-25;3;0,5", "CCO;5;2020-01-25;3;1.234"))
    assert written == model.evaluate(molecules=table("CCO;5;2020-01-25;3;0.5", "CCO;5;2020-01-25;3;1234"))


def test_rows_that_contradict_each_other_are_refused(model):
    with pytest.raises(GLAudioError, match="day-first or month-first"):
        model.predict(molecules=table("CCO;5;01/25/2020;3;1", "CCO;5;25/01/2020;3;1"))


def test_a_bad_smiles_row_is_not_read_and_unseen_values_are_counted_once(model, caplog):
    found = model.predict(molecules=table("(;none given;soon;;", "BrCCO;5;2020-01-25;3,5;1"))
    assert found["y"].isna().tolist() == [True] + [False] * ROWS
    assert [message for message in caplog.messages if message.startswith(("'sites'", "'element'"))] == [
        f"'sites' has unseen categories (3,5) in {ROWS} rows, left at zero.",
        f"'element' has unseen categories (Br) in {ROWS} atoms, left at zero.",
    ]


def test_a_category_is_no_sign_of_a_decimal_comma(model):
    doubtful, clear = (f"CCO;{dose};2020-01-25;1,2;1" for dose in ("1.234", "1.2340"))
    found = model.predict(molecules=table(doubtful, doubtful))
    assert found["y"].equals(model.predict(molecules=table(clear, clear))["y"])


def test_nor_is_a_category_of_nodes():
    edges = pd.DataFrame({"source": range(29), "target": range(1, 30)})
    nodes = pd.DataFrame({"id": range(30), "dose": np.arange(1001, 1061, 2) / 1000, "sites": ["1,2", "2,4"] * 15})
    nodes.assign(y=["a", "b", "b"] * 10).to_csv("n.csv", index=False)
    graph = glaudio.prepare(output="g.h5", edges=edges, nodes="n.csv", target="y", categorical="sites")
    glaudio.train(glaudio.encode(graph, "s.h5", steps=2), "run", decoder="mlp", epochs=1)
    model = glaudio.load("run")
    np.testing.assert_allclose(model.predict(edges=edges, nodes="n.csv")["y:a"], model.predict("s.h5")["y:a"], 1e-5)
