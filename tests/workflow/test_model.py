import inspect
import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn import metrics

import glaudio
from glaudio import GLAudioError, settings
from glaudio.store.run import read_held_out


@pytest.fixture(scope="module")
def chemist(examples):
    members = [{"decoder": "gp", "windows": 0}, {"decoder": "trees", "epochs": 30}, {"decoder": "mlp", "epochs": 2}]
    frame = pd.read_csv(examples / "assay.csv")[::2]
    graph = glaudio.prepare(molecules=frame.reset_index(drop=True), target="potency", bonds=True, descriptors=True)
    signals = glaudio.encode(graph, examples / "assay.h5", steps=4)
    glaudio.train(signals, examples / "chemist", decoder="blend", members=members, ensemble=2)
    return examples / "chemist", frame.reset_index(drop=True)


@pytest.fixture(scope="module")
def network(examples):
    tables = {"edges": pd.read_csv(examples / "follows.csv"), "nodes": pd.read_csv(examples / "accounts.csv")}
    glaudio.fit(output=examples / "network", target="left", decoder="trees", epochs=30, play_labels=True, **tables)
    return glaudio.load(examples / "network"), tables


def test_a_moved_run_predicts_its_held_out_molecules_alone_or_in_any_batch(chemist):
    run, frame = chemist
    held, model = read_held_out(run), glaudio.load(shutil.copytree(run, "moved"))
    for found in (model.predict(molecules=frame), glaudio.load(run, memory="4MB").predict(molecules=frame)):
        np.testing.assert_allclose(found["potency"][held["items"]], held["predictions"][:, 0], atol=1e-3)
        assert found["potency_given"].equals(frame["potency"].rename("potency_given"))
    alone = model.predict(molecules=[frame["smiles"][held["items"][0]]])
    assert alone["potency"].item() == pytest.approx(held["predictions"][0, 0], abs=1e-3)
    assert alone["potency_spread"].item() > 0
    assert model.evaluate(molecules=frame, split="test")["score"] == pytest.approx(model.metrics["test"], abs=1e-4)
    assert isinstance(model.module, torch.nn.Module)


def test_one_molecule_takes_one_thread_and_leaves_the_others_theirs(chemist, request):
    request.addfinalizer(partial(torch.set_num_threads, torch.get_num_threads()))
    torch.set_num_threads(2)
    model, seen = glaudio.load(chemist[0]), []
    with ThreadPoolExecutor(1) as other:
        model.module.register_forward_hook(
            lambda *_: seen.append((torch.get_num_threads(), other.submit(torch.get_num_threads).result()))
        )
        model.predict(molecules=["CCO"])
        model.predict(molecules=["CCO"] * 100)
    assert seen == [(1, 2), (2, 2)]


def test_rows_and_columns_are_kept_and_a_bad_smiles_gets_a_reason(cli, chemist):
    Path("new.csv").write_text("note;SMILES;cost\n=1+1;C1CC;-1,5\n007;CCO;2\nagain;CCO;3\nnone;;4\n")
    assert "no prediction, in 2 rows" in cli("predict -o p.csv --molecules new.csv --embeddings e.npy", chemist[0])
    table, vectors = pd.read_csv("p.csv", dtype=str, keep_default_na=False), np.load("e.npy")
    assert list(table) == ["note", "SMILES", "cost", "potency", "potency_spread", "reason"]
    assert table[["note", "cost"]].T.to_numpy().tolist() == [["'=1+1", "007", "again", "none"], ["-1,5", "2", "3", "4"]]
    assert table["reason"].tolist() == ["The SMILES does not parse.", "", "", "The SMILES is empty."]
    assert (table["potency"] == "").tolist() == np.isnan(vectors).all(axis=1).tolist() == [True, False, False, True]
    np.testing.assert_array_equal(vectors, glaudio.load(chemist[0]).embed(molecules="new.csv"))


def test_a_frames_index_is_kept_and_no_valid_molecule_is_no_error(chemist):
    found = glaudio.load(chemist[0]).predict(molecules=pd.Series(["(", None], index=["a", "b"]))
    assert (found.index.tolist(), found["potency"].isna().all()) == (["a", "b"], True)


def test_a_network_gets_its_held_out_predictions_even_without_its_labels(network):
    model, tables = network
    held = read_held_out(model.path)
    for nodes in (tables["nodes"], tables["nodes"].drop(columns="left")):
        found = model.predict(edges=tables["edges"], nodes=nodes)
        np.testing.assert_allclose(found[["left:no", "left:yes"]].iloc[held["items"]], held["predictions"], atol=1e-9)
    assert (list(found), model.module) == (["id", "plan", "visits", "left", "left:no", "left:yes"], None)


def test_new_data_plays_its_train_rows_and_the_rest_are_scored_as_scikit_learn_would(cli, network):
    model, tables = network
    nodes = tables["nodes"].assign(visits=tables["nodes"]["visits"] + 1, split=["train", "test"] * 300)
    found = model.predict(edges=tables["edges"], nodes=nodes).query("split == 'test'").dropna()
    flipped = nodes.assign(left=nodes["left"].where(nodes["split"] == "train", "no"))
    assert model.predict(edges=tables["edges"], nodes=flipped)["left:yes"][found.index].equals(found["left:yes"])
    nodes.to_csv("n.csv", index=False)
    tables["edges"].to_csv("e.csv", index=False)
    scores = json.loads(cli("evaluate --edges e.csv --nodes n.csv --json", model.path))
    assert scores["items"] == len(found)
    assert scores["score"] == pytest.approx(metrics.roc_auc_score(found["left_given"], found["left:yes"]))
    report = metrics.classification_report(found["left_given"], found["left"], output_dict=True)
    for name, own in scores["targets"]["left"]["classes"].items():
        assert [own[key] for key in ("precision", "recall", "f1", "items")] == pytest.approx(
            list(report[name].values())
        )
    assert "left:yes" in cli("evaluate --edges e.csv --nodes n.csv", model.path)


@pytest.mark.parametrize(("method", "column"), [("predict", "visits"), ("predict", "plan"), ("evaluate", "left")])
def test_a_missing_column_is_refused_by_name(network, method, column):
    model, tables = network
    with pytest.raises(GLAudioError, match=f"column '{column}'"):
        getattr(model, method)(edges=tables["edges"], nodes=tables["nodes"].drop(columns=column))


def test_a_graph_is_predicted_as_its_signal_is(node_run, node_graph, node_signals, caplog):
    model = glaudio.load(node_run)
    pd.testing.assert_frame_equal(model.predict(node_graph), model.predict(node_signals), atol=1e-6)
    assert model.predict(node_graph)["y"].dtype.kind == "i"
    assert model.evaluate(node_graph)["items"] == 400
    assert "240 for training" in caplog.text


def test_one_folds_weights_do_not_score_anothers_test_items(cli):
    glaudio.encode(glaudio.prepare("demo", folds=3), "s.h5", steps=2)
    cli("train s.h5 -o run --decoder mlp --epochs 1")
    assert "those of fold 0" in cli.refusal("predict run s.h5 -o p.csv --fold 1 --split test")
    cli("predict run s.h5 -o p.csv --fold 0 --split test")


@pytest.mark.parametrize(("trained", "given"), [((8, "drop"), (16, "drop")), ((8, "drop"), (8, "chebyshev"))])
def test_a_band_limited_signal_must_have_the_same_modes(node_graph, trained, given):
    for name, (modes, remainder) in {"a.h5": trained, "b.h5": given}.items():
        glaudio.encode(node_graph, name, method="spectral", steps=2, modes=modes, remainder=remainder)
    for own, other in (("a.h5", "b.h5"), ("b.h5", "a.h5")):
        glaudio.train(own, "run", decoder="mlp", epochs=1)
        with pytest.raises(GLAudioError, match=r"--modes|--remainder"):
            glaudio.predict("run", other, "p.csv")


NO_SETTINGS = {
    "self",
    "run",
    "graph",
    "signals",
    "output",
    "folder",
    "recipe",
    "like",
    "labels_from",
    "on_epoch",
    "a",
    "b",
}
NO_SETTINGS |= {"trials", "embeddings", "dry_run", "options"}


@pytest.mark.parametrize(
    "name", ["prepare", "encode", "train", "tune", "fit", "init", "compare", "predict", "evaluate"]
)
def test_every_keyword_is_a_setting_that_is_typed_and_left_open(name):
    sections = (*settings.RECIPE_SECTIONS.values(), settings.Cluster, settings.Machine, settings.Effort)
    known = {field for section in sections for field in section.model_fields}
    parameters = inspect.signature(getattr(glaudio, name)).parameters
    assert "options" in parameters
    assert parameters.keys() - NO_SETTINGS
    for keyword in parameters.keys() - NO_SETTINGS:
        own = parameters[keyword]
        assert keyword in known
        assert own.annotation is not own.empty
        assert own.default is None or (keyword, own.default) == ("split", "all")
