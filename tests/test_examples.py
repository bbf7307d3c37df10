import runpy
from pathlib import Path

import pytest

import glaudio

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.fixture
def last_line(monkeypatch, capsys):
    def run(name, signals):
        monkeypatch.setattr("sys.argv", [name, str(signals)])
        runpy.run_path(str(EXAMPLES / name))
        return capsys.readouterr().out.splitlines()[-1]

    return run


@pytest.mark.parametrize("layout", ["samples", "compact"])
def test_h5py_alone(last_line, node_graph, layout):
    assert last_line("read_with_h5py.py", glaudio.encode(node_graph, "s.h5", layout=layout)) == "shape (8, 17, 7)"


@pytest.mark.parametrize("name", ["torch_loop.py", "scikit_learn.py"])
def test_other_models_learn(last_line, node_signals, name):
    assert float(last_line(name, node_signals).split()[1]) > 0.8


def test_a_hugging_face_decoder_learns_and_predicts(node_signals, monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLES)
    assert glaudio.train(node_signals, "run", decoder="hugging_face:Bert", epochs=15, width=32)["test"] > 0.75
    assert (
        len(glaudio.predict("run", node_signals, "p.csv", decoder="hugging_face:Bert").read_text().splitlines()) == 401
    )
