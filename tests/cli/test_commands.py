import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

import glaudio
from glaudio.recipes import Request
from glaudio.settings import RECIPE_SECTIONS

RECIPES = sorted((Path(__file__).parents[2] / "pipeline" / "recipes").glob("*/*.yaml"))


@pytest.fixture
def files(node_graph):
    node_graph.save("graph.h5")
    Path("cut.h5").write_bytes(glaudio.encode(node_graph, "signals.h5", steps=2).read_bytes()[:9000])
    Path("notes.txt").write_text("mine")
    Path("typo.yaml").write_text("training:\n  lerning_rate: 1e-3\n")
    return lambda: {name: Path(name).read_bytes() for name in os.listdir()}


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("encode graph.h5 -o signals.h5 --method leapfrog --step-size 5", "largest stable step is 1."),
        ("encode graph.h5 -o signals.h5 --recipe typo.yaml", "Did you mean 'learning_rate'?"),
        ("encode graph.h5 -o signals.h5 --recipe absent.yaml", "absent.yaml"),
        ("encode graph.h5 -o signals.h5 --steps 0", "--steps cannot be '0'"),
        ("encode graph.h5 -o signals.h5 --step-size 1e9", "too long to compute"),
        ("encode graph.h5 -o signals.h5 --method hops --shift", "without --shift"),
        ("encode graph.h5 -o signals.h5 --memory 1kB", "Pass --memory"),
        ("encode graph.h5 -o signals.h5 --stesp 3", "--steps"),
        ("encode graph.h5 -o graph.h5", "left alone"),
        ("encode graph.h5 -o notes.txt", "left alone"),
        ("encode signals.h5 -o new.h5", "a signal file, not a graph file"),
        ("encode absent.h5 -o new.h5", "does not exist"),
        ("train graph.h5 -o run", "a graph file, not a signal file"),
        ("train cut.h5 -o run", "truncated"),
        ("train signals.h5 -o run --device tpu", "--device cpu"),
        ("train signals.h5 -o run --memory 1kB", "Pass --memory"),
        ("prepare coar -o graph.h5", "Did you mean 'cora'?"),
        ("prepare -o graph.h5", "exactly one input"),
        ("prepare demo -o signals.h5", "left alone"),
        ("prepare demo -o graph.h5 --target y", "does not apply"),
        ("info notes.txt", "not a GLAudio"),
        ("plot energy signals.h5 -o notes.txt", ".png"),
        ("listen signals.h5 --node 0 -o graph.h5", "left alone"),
    ],
)
def test_a_mistake_gets_a_short_message_and_changes_no_file(cli, files, line, words):
    before = files()
    assert words in cli.refusal(line)
    assert files() == before


def test_flags_override_a_recipe_which_may_name_the_input(cli):
    Path("r.yaml").write_text(
        "Data: {dataset: Demo}\nsignal: {Step-Size: 1e-1, steps: 9, method: Leapfrog, shift: true}\n"
    )
    cli("prepare --recipe r.yaml -o graph.h5")
    cli("encode graph.h5 --recipe r.yaml --steps 3 --no-shift -o s.h5")
    facts = json.loads(cli("info s.h5 --json"))
    assert [facts[name] for name in ("method", "steps", "step_size", "shift")] == ["leapfrog", 3, 0.1, False]
    assert "multiclass" in cli("info graph.h5 --verify")


def test_one_flag_swaps_a_recipes_decoder(cli, node_signals):
    Path("r.yaml").write_text("model: {decoder: oscillator, dt: 0.1, activation: relu, width: 8}")
    cli("train -o run --recipe r.yaml --decoder lstm --epochs 1", node_signals)
    facts = json.loads(cli("info run --json"))
    assert (facts["decoder"], facts["width"], "dt" in facts) == ("lstm", 8, False)


@pytest.mark.parametrize("path", RECIPES, ids=lambda path: f"{path.parent.name}/{path.stem}")
def test_every_recipe_is_valid_and_names_its_input(path):
    data, *_ = (Request(path, {})[section] for section in RECIPE_SECTIONS.values())
    assert data.dataset or data.molecules or data.edges


@pytest.mark.parametrize(
    ("name", "absent"), [("encode", ("torch",)), ("train", ("dask", "torch_geometric", "glaudio.waves"))]
)
def test_a_stage_does_not_import_the_others_libraries(name, absent):
    code = f"import sys, glaudio.cli; glaudio.{name}; print([name for name in {absent} if name in sys.modules])"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "[]\n"
