"""Tables that go through disk, and folders of parts, give the graph that the plain tables do."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import glaudio
from glaudio import GLAudioError
from glaudio.sources import network, streamed
from tests.sources.reading import links, spelled, written

NODES, ROWS = 5000, 12_000


@pytest.fixture(autouse=True)
def sorts(monkeypatch):
    """Any budget is too small for the edges, and is worked through in small blocks. Lists the sorts on disk."""
    found, edges = [], streamed.StreamedMentions.edges
    monkeypatch.setattr(network, "EDGE_BYTES", 10**9)
    monkeypatch.setattr("glaudio.spill.Space.block", 4096)
    monkeypatch.setattr("glaudio.tables.text.BLOCK_CHARACTERS", 40_000)
    monkeypatch.setattr(streamed.StreamedMentions, "edges", lambda *given: found.append(1) or edges(*given))
    return found


@pytest.fixture(scope="module")
def frames():
    random = np.random.default_rng(0)
    ids, ends = random.permutation(NODES) + 7, (NODES * random.random((2, ROWS)) ** 5).astype(int)
    edges = pd.DataFrame({"source": ids[ends[0]], "target": ids[ends[1]], "weight": random.integers(5, size=ROWS) / 7})
    columns = {"size": random.random(NODES), "kind": random.choice(list("abcdefgh"), NODES), "y": ids % 3}
    return edges, pd.DataFrame({"id": ids} | columns)


def saved(frame, name, parts, **options):
    Path(name).mkdir()
    Path(name, "_SUCCESS").touch()
    for number, rows in enumerate(np.array_split(np.arange(len(frame)), parts)):
        part = frame.iloc[rows]
        if options:
            part.to_csv(f"{name}/part-{number}.csv", index=False, **options)
        else:
            part.to_parquet(f"{name}/part-{number}.parquet", index=False)
    return name


@pytest.mark.parametrize(
    ("parts", "form", "options"),
    [
        (1, {}, {"repeated": "sum"}),
        (12, {}, {"weight_column": "none", "ignore": "kind"}),
        (1, {"sep": ";", "decimal": ","}, {"repeated": "mean", "fill_missing": "mean"}),
        (12, {"sep": ","}, {"repeated": "max", "features": np.eye(NODES, 2)}),
    ],
)
def test_the_file_has_the_same_bytes(frames, sorts, parts, form, options):
    tables = {role: saved(frame, role, parts, **form) for role, frame in zip(("edges", "nodes"), frames, strict=True)}
    glaudio.prepare(output="held.h5", edges=frames[0], nodes=frames[1], target="y", **options)
    glaudio.prepare(output="streamed.h5", memory="100MB", target="y", **tables, **options)
    assert Path("streamed.h5").read_bytes() == Path("held.h5").read_bytes()
    assert (sorts, sorted(os.listdir())) == ([1], ["edges", "held.h5", "nodes", "streamed.h5"])


@pytest.mark.parametrize(
    ("edges", "nodes"),
    [
        ("Friends\n\nFrom;To\nb;a\n\nNA;007\n7;a\n", None),
        ("source,target\n1.0,2\n2.0,10\n", "id\n10\n2\n1\n"),
        ("a b 2\nb c 0\nc c 1\nb a 2\n", None),
        ("source,target,weight\na,b,1\nc,d,1\nb,a,2\n", None),
        ("source,target,weight\na,b,1\nc,d,-1\n", None),
        ("source,target\na,b\nb,\n", None),
        ("source,target\na,b\nb,x\ny,a\n", "id\na\nb\n"),
        ("source,target\na,b\n", "id,x\na,1\nb,2\nTotal,3\n"),
        ("source,target\na,a\n", None),
    ],
)
def test_the_rules_and_the_refusals_are_the_same(edges, nodes):
    def outcome(**options):
        try:
            graph = glaudio.prepare(edges=written("e.csv", edges), nodes=nodes and written("n.csv", nodes), **options)
        except GLAudioError as error:
            return str(error)
        return graph.node_ids.tolist(), links(graph)

    assert outcome(memory="100MB") == outcome()


def test_one_row_of_another_column_shows_how_all_weights_are_written(sorts):
    rows = [f"{i};{i + 1};1.234;{'7' if i else '0,5'}" for i in range(NODES)]
    edges = written("e.csv", "\n".join(["source;target;weight;length", *rows]))
    assert (set(glaudio.prepare(edges=edges, memory="100MB").weights), sorts) == ({1234}, [1])


@pytest.mark.parametrize(
    ("second", "wanted"),
    [
        ("source,target,weight\nb,c,2\n", "a-b b-c:2"),
        ("Weight,Target,Source\n2,c,b\n", "a-b b-c:2"),
        ("b,c,2\n", "a-b b-c:2"),
        ("", "a-b"),
        ("from,to,amount\nb,c,2\n", "another header"),
        ("source,target,weight\nb,c,2\nc,d,x\n", "row 3, column 'weight' of parts/2.csv"),
    ],
)
def test_text_parts(second, wanted):
    Path("parts").mkdir()
    written("parts/1.csv", "source,target,weight\na,b,1\n")
    written("parts/2.csv", second)
    if wanted.startswith("a-b"):
        assert links(glaudio.prepare(edges="parts")) == spelled(wanted)
    else:
        with pytest.raises(GLAudioError, match=wanted):
            glaudio.prepare(edges="parts")


def test_too_small_a_budget_is_refused_with_one_that_works(cli, frames):
    line = (
        f"prepare -o g.h5 --edges {saved(frames[0], 'e', 1)} --nodes {saved(frames[1], 'n', 1)} --repeated sum --memory"
    )
    assert "the edge list is held" in cli.refusal(line + " 100MB --directed")
    cli(line, cli.refusal(line + " 1MB").split("--memory ")[1].split()[0])
