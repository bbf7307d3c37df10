from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from rdkit import Chem

import glaudio
from glaudio import GLAudioError

CORES = ("", "O", "N", "c1ccccc1", "C1CC1", "C1CCC1", "C1CCCC1", "c1ccncc1", "C1CCOC1", "c1ccsc1")
SMILES = ["C" * length + core for length in range(1, 6) for core in CORES]
TABLE = "name,weight,smiles\n" + "".join(f"m{i},{len(text) + 0.5},{text} \n" for i, text in enumerate(SMILES))


def prepared(text=TABLE, **options):
    Path("table.csv").write_text(text)
    return glaudio.prepare(molecules="table.csv", **options)


def test_atoms_carry_their_attributes():
    graph = prepared("SMILES\n[NH3+]c1ccccc1\nC\n")
    first, second = ({graph.schema.channels[i] for i in graph.features[[atom]].indices} for atom in (0, 1))
    assert first == {"element=N", "degree=1", "hydrogens=3", "charge=1", "hybridisation=SP3"}
    assert second == {"element=C", "degree=3", "hydrogens=0", "charge=0", "hybridisation=SP2", "aromatic", "ring"}
    assert (graph.offsets.tolist(), len(graph.edges), graph.graph_ids.tolist()) == ([0, 7, 8], 7, ["0", "1"])


@pytest.mark.parametrize(
    "text",
    [
        "Solubility of SMILES, first batch\n\n" + TABLE.upper().split("\n")[0] + "\n" + TABLE.split("\n", 1)[1],
        TABLE.replace(",", ";").replace(".", ","),
        TABLE.replace("smiles", "structure"),
    ],
)
def test_other_forms_give_the_same_graph(text):
    graph, clean = prepared(text, target="weight"), prepared(target="weight")
    assert (graph.fingerprint, graph.targets.tolist()) == (clean.fingerprint, clean.targets.tolist())
    assert np.bincount(graph.splits[0]).tolist() == [0, 40, 5, 5]


def test_invalid_smiles_are_named_or_skipped():
    text = "smiles,y\nCC,1.5\nC1CC,2\n,3\nCC O,4\nN,5\n"
    with pytest.raises(GLAudioError, match=r"row 3, 4, 5.*--skip-invalid"):
        prepared(text, target="y")
    graph = prepared(text, target="y", skip_invalid=True)
    assert (graph.graph_ids.tolist(), graph.targets[:, 0].tolist()) == (["0", "4"], [1.5, 5])


def test_duplicates_across_splits_are_pointed_out(caplog):
    prepared("smiles,y,split\nOCC,1.5,train\nN,2,train\nCCO,3,test\n", target="y")
    assert "rows 2=4" in caplog.text


def test_a_scaffold_stays_in_one_split():
    by_core = prepared(target="weight", split="scaffold").splits.reshape(5, 10)
    assert (by_core == by_core[0]).all()
    assert set(by_core[0]) == {1, 2, 3}


def test_new_molecules_get_the_values_that_they_had_in_training(cli):
    Path("table.csv").write_text(TABLE)
    Path("new.csv").write_text(f"name,smiles\nm23,{SMILES[23]}\nnovel,CBr\nm1,OC\n")
    cli("prepare --molecules table.csv --target weight --id-column name -o g.h5")
    cli("encode g.h5 -o s.h5")
    cli("train s.h5 -o run --epochs 5")
    cli("predict run s.h5 -o old.csv")
    assert "unseen categories (Br)" in cli("prepare --molecules new.csv --like run -o new.h5")
    cli("encode new.h5 --like run -o new-signals.h5")
    cli("predict run new-signals.h5 -o p.csv")
    old, new = (pd.read_csv(name, index_col="name")["weight"] for name in ("old.csv", "p.csv"))
    np.testing.assert_allclose(new[["m23", "m1"]], old[["m23", "m1"]], atol=1e-3)
    assert abs(old["m23"] - old["m1"]) > 0.1


def test_a_missing_extra_names_its_install_line(monkeypatch):
    monkeypatch.setattr("glaudio.errors.find_spec", lambda _: None)
    with pytest.raises(GLAudioError, match=r"pip install .*\[molecules\]"):
        prepared()


@pytest.mark.parametrize(
    "text",
    [
        "CO wood alcohol\nCC(=O)C 2-propanone, pure\nCCl\n",
        "SMILES Name\nCO a\nCC(=O)C b\nCCl c\n",
        "CO\twood alcohol\t1\nCC(=O)C |$;;;R$|\tb\t2\nCCl\tc\t3\n",
        "CO |$A;B$| a\nCC(=O)C b\n\nCCl c\n",
    ],
)
def test_a_smi_file_may_have_names_and_cxsmiles(text):
    Path("m.smi").write_text(text)
    assert glaudio.prepare(molecules="m.smi").offsets.tolist() == [0, 2, 6, 8]


@pytest.mark.parametrize("name", ["m.smi", "m.txt"])
def test_an_invalid_first_smiles_is_no_header(name):
    Path(name).write_text("c1ccc first\nCCO second\nCCN third\n")
    with pytest.raises(GLAudioError, match=r"do not parse .*row 1"):
        glaudio.prepare(molecules=name)


def test_an_unknown_first_row_is_asked_about():
    text = "thing,note\nCCO,a\nCCN,b\n"
    with pytest.raises(GLAudioError, match="--molecule-header"):
        prepared(text)
    assert prepared(text, molecule_header=True).graphs == 2


def test_an_sdf_file_is_its_table():
    with Chem.SDWriter("m.sdf") as writer:
        for i, text in enumerate(SMILES):
            molecule = Chem.AddHs(Chem.MolFromSmiles(text))
            molecule.SetProp("_Name", f"m{i}")
            molecule.SetProp("weight", str(len(text) + 0.5))
            writer.write(molecule)
    options = {"target": "weight", "id_column": "name"}
    graph, clean = glaudio.prepare(molecules="m.sdf", **options), prepared(**options)
    assert (graph.fingerprint, graph.targets.tolist()) == (clean.fingerprint, clean.targets.tolist())


def test_nothing_is_read_from_a_row_that_is_skipped():
    graph = prepared(
        "tag,smiles,y\nUNIT,,nM\nUNIT,,dose\n1,CC,0.5\n2,CO,2\n", target="y", id_column="tag", skip_invalid=True
    )
    assert (graph.graph_ids.tolist(), graph.targets[:, 0].tolist()) == (["1", "2"], [0.5, 2])


def test_a_frame_is_read_but_a_line_break_ends_no_smiles():
    assert glaudio.prepare(molecules=pd.DataFrame({"smiles": ["CC", "N"], "y": [1.5, 2]}), target="y").graphs == 2
    with pytest.raises(GLAudioError, match=r"do not parse .*row 2"):
        glaudio.prepare(molecules=pd.DataFrame({"smiles": ["CC", "CO\nC"]}))


def test_censored_targets_are_refused_and_only_a_target_can_be_categorical():
    text = "smiles,y,lab\nC,>9,a\nCC,>9,b\nCCC,>9,a\nCO,0.5,b\n"
    with pytest.raises(GLAudioError, match=r"'>9' at row 2.*censored.*--categorical"):
        prepared(text, target="y")
    assert prepared(text, target="y", categorical="y").schema.classes == (("0.5", ">9"),)
    with pytest.raises(GLAudioError, match="--categorical does not apply to 'lab'"):
        prepared(text, target="y", categorical=["y", "lab"])


def test_long_fused_rings_are_refused_and_many_separate_ones_are_not():
    def ladder(rings):
        return "C1CC2" + "C1C1C2C2" * (rings // 2 - 1) + "C1CC2"

    assert prepared(f"smiles\n{'c1ccc(cc1)' * 250}C\n", split="scaffold").nodes == 1501
    assert prepared(f"smiles\n{ladder(100)}\n").graphs == 1
    for smiles in (ladder(300), ladder(3000), f"C1{'C' * 4000}C1"):
        with pytest.raises(GLAudioError, match="fused rings"):
            prepared(f"smiles\n{smiles}\n")
