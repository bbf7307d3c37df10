"""A reading is taken where the evidence leaves only that one. Otherwise the refusal names the flag that decides."""

import numpy as np
import pytest

import glaudio
from glaudio import GLAudioError, Graph
from tests.sources.reading import links, read, spelled, values, written

RING = "from,to\n0,1\n1,2\n2,3\n3,0\n"


@pytest.mark.parametrize(
    ("text", "wanted"),
    [
        ("dawn,start\nnoon,dusk\nstart,end\nend,noon\n", "dawn-start noon-dusk start-end end-noon"),
        ("source,target\nsource,pump\npump,drain\n", "source-pump pump-drain"),
        ("Pipes,2026\nsource,target\n1,2\n2,3\n", "1-2 2-3"),
        ("1 2 0,5\n2 3 1,25\n", "1-2:0.5 2-3:1.25"),
        ("1, 2\n2, 3\n", "1-2 2-3"),
        ("1; 2; 0,5\n2; 3; 1\n", "1-2:0.5 2-3"),
        ("1\t2\t\n2\t3\t\n", "1-2 2-3"),
        ("1 2 0,5\n2 3 1\n3 4 2,5\n4 5 7\n", "1-2:0.5 2-3 3-4:2.5 4-5:7"),
        ("a;b;0,5\nb;c;1,25\n", "a-b:0.5 b-c:1.25"),
        ("src,dst,w\n10.100.200.201,10.100.200.202,1.250\n", "10.100.200.201-10.100.200.202:1.25"),
        ("src,dst,via,w\na,b,10.100.200.201,1.250\n", "a-b:1.25"),
        ('src,dst,w\n"1,5","2,5",1.250\n', "1,5-2,5:1.25"),
        ("1 2 7\n2 3 9\n3 1 8\n3 4 7\n", "1-2:7 2-3:9 1-3:8 3-4:7"),
        ("0 1 1\n1 2 1\n2 3 1\n3 4 1\n", "0-1 1-2 2-3 3-4"),
        ("gene_1,gene_2,pathway\n7,1,1\n8,2,2\n", "1-7 2-8"),
        ("n,source,target\n1,a,b\n2,b,c\n", "a-b b-c"),
        ("source,target,start,end\na,b,1,2\nb,c,2,3\n", "a-b b-c"),
        ("from,to\n5.0,6\n6.0,7\n", "5-6 6-7"),
        ("from,to\n5.0,6.0\n6.0,7.5\n", "5.0-6.0 6.0-7.5"),
        ('"u" "v" "weight"\n"1" "x y" "z" 2.5\n"2" "z" "w" 3\n', {("x y", "z"): 2.5, ("w", "z"): 3}),
        ("a b {'weight': np.float64(2.5), 'by': 'rail, fast'}\nb #c {}\n", "a-b:2.5 b-#c"),
        ("(0, 0) (0, 1) {}\n", {("(0, 0)", "(0, 1)"): 1}),
        (",x,y,z\nx,0,2,0\ny,2,0,5\nz,0,5,0\n", "x-y:2 y-z:5"),
        ("city,y,x,z\nx,2,0,\ny,0,2,5\nz,5,,0\n", "x-y:2 y-z:5"),
        ("0 1 0 1\n1 0 1 0\n0 1 0 0\n1 0 0 0\n", "0-1 1-2 0-3"),
        ("0,1,2\n0,4,0\n4,0,1\n0,1,0\n", "0-1:4 1-2"),
        (
            "% bip unweighted\n% 3 2 2\n1 1\n1 2\n2 2\n",
            {("column:1", "row:1"): 1, ("column:2", "row:1"): 1, ("column:2", "row:2"): 1},
        ),
        ('from,to\n"a\nb",c,,\n c , "d, e"\n', {("a\nb", "c"): 1, ("c", "d, e"): 1}),
    ],
)
def test_the_evidence_leaves_one_reading(text, wanted):
    assert links(read(text)) == (spelled(wanted) if isinstance(wanted, str) else wanted)


ENDS = {"from_column": "2", "to_column": "3"}


@pytest.mark.parametrize(
    ("text", "flag", "options", "wanted"),
    [
        ("head,tail\ntail,fin\nfin,head\n", "--no-edge-header", {"edge_header": False}, "head-tail tail-fin fin-head"),
        ("a,b\nhead,tail\nc,d\n", "--no-edge-header", {"edge_header": False}, "a-b head-tail c-d"),
        ("0,1\na,b\nb,c\nc,a\n", "--edge-header", {"edge_header": True}, "a-b b-c a-c"),
        ("1;2,3\n4;5,6x\n", "--separator semicolon", {"separator": ";"}, "1-2,3 4-5,6x"),
        ("1,7,8\n2,8,9\n3,9,7\n4,9,6\n", "--from-column", ENDS, "7-8 8-9 7-9 6-9"),
        ("0,0,1\n1,1,2\n2,2,3\n3,3,0\n4,0,2\n", "--from-column", ENDS, "0-1 1-2 2-3 0-3 0-2"),
        ("9,ann,shop\n8,bob,shop\n", "--from-column", ENDS, "ann-shop bob-shop"),
        ("a likes b\nb likes c\nc knows a\n", "--from-column", {"from_column": 1, "to_column": 3}, "a-b b-c a-c"),
        (
            "day,caller,callee,minutes\n1,a,b,3\n1,b,c,4\n2,c,a,5\n",
            "'day' and 'caller' .* 'caller' and 'callee' .*--from-column",
            {"from_column": "caller", "to_column": "callee"},
            "a-b b-c a-c",
        ),
        ("u,v,start,end\na,b,1,5\nb,c,2,6\n", "--from-column", {"from_column": "u", "to_column": "v"}, "a-b b-c"),
        ("from,to,w,strength\na,b,1,5\n", "--weight-column", {"weight_column": "strength"}, "a-b:5"),
        ("from,to\n1,2\n2.0,3\n", "'2.0' and '2' .*--no-exact-ids", {"exact_ids": False}, "1-2 2-3"),
        ("from,to\n1,2\n2.0,3\n", "--exact-ids", {"exact_ids": True}, "1-2 2.0-3"),
        ("1 2 3.5\n2 1 1\n", "--repeated", {"repeated": "sum"}, "1-2:4.5"),
        ("1 2 3.5\n2 1 1\n", "--repeated", {"repeated": "mean"}, "1-2:2.25"),
        ("1 2 3.5\n2 1 1\n", "--repeated", {"repeated": "max"}, "1-2:3.5"),
    ],
)
def test_where_two_readings_fit_the_flag_that_is_named_decides(text, flag, options, wanted):
    with pytest.raises(GLAudioError, match=flag):
        read(text)
    assert links(read(text, **options)) == spelled(wanted)


def test_summing_repeats_finds_the_amount_or_else_counts():
    orders = "order_id,year,from,to,euros\n7,2020,a,b,5\n8,2021,b,a,6.5\n9,2021,b,c,1\n"
    assert links(read(orders)) == spelled("a-b b-c")
    assert links(read(orders, repeated="sum")) == spelled("a-b:11.5 b-c")
    assert links(read(orders, repeated="sum", weight_column="none")) == spelled("a-b:2 b-c")


def test_names_that_look_alike_stay_apart_with_a_warning(caplog):
    assert read("from,to\nAnn,bob\nann,bob\n").nodes == 3
    assert "'Ann' and 'ann'" in caplog.text


def test_weights_that_look_like_times_get_a_warning(caplog):
    read("1 2 900\n2 3 1700000000\n")
    assert "times" not in caplog.text
    read("1 2 1700000000123\n2 3 1700000999123\n")
    assert "look like times" in caplog.text


@pytest.mark.parametrize(
    "nodes",
    [
        "y,size,node\nb,1.5,2\na,2.5,0\nb,3.5,3\na,4.5,1\n",
        "y,size,account\nb,1.5,2\na,2.5,0\nb,3.5,3\na,4.5,1\n",
        ",id,y,size\n0,2,b,1.5\n1,0,a,2.5\n2,3,b,3.5\n3,1,a,4.5\n",
        "account,y,size,note\n2.0,b,1.5,\n0.0,a,2.5,\n3.0,b,3.5,\n1.0,a,4.5,\n",
        '"y" "size"\n"2" "b" 1.5\n"0" "a" 2.5\n"3" "b" 3.5\n"1" "a" 4.5\n',
    ],
)
def test_the_identifier_is_the_column_that_matches_the_edges(nodes):
    graph = read(RING, nodes, target="y")
    assert (graph.node_ids.tolist(), graph.targets[:, 0].tolist()) == (["2", "0", "3", "1"], [1, 0, 1, 0])
    assert values(graph) == [[1.5], [2.5], [3.5], [4.5]]


def test_row_numbers_that_match_too_are_a_doubt_and_never_hide_a_missing_node():
    nodes = ",account,y\n0,2,b\n1,0,a\n2,3,b\n3,1,a\n"
    with pytest.raises(GLAudioError, match=r"the column '' .* the column 'account' .*--id-column"):
        read(RING, nodes, target="y")
    assert read(RING, nodes, target="y", id_column="account").node_ids.tolist() == ["2", "0", "3", "1"]
    with pytest.raises(GLAudioError, match="The node '1' at row 2"):
        read(RING, nodes.replace("account", "id").replace("3,1,a", "3,9,a"), target="y")


def test_a_cell_that_is_spelled_like_a_column_is_no_header():
    graph = read("from,to\na,node\nnode,c\n", "a,1.5\nnode,2.5\nc,3.5\n")
    assert (graph.node_ids.tolist(), values(graph)) == (["a", "node", "c"], [[1.5], [2.5], [3.5]])
    with pytest.raises(GLAudioError, match="--node-header"):
        read("from,to\na,b\n", "person,2019,2020\na,1,2\nb,3,4\n")


@pytest.mark.parametrize("cell", ['"{}, {}"', "[{} {}]", '"[{},{}]"', "{};{}", "{} {}"])
def test_a_vector_in_a_cell_and_masks_as_columns(cell):
    masks = ["True,False,False", "1,0,0", "FALSE,TRUE,FALSE", "False,False,True"]
    rows = [f"{i},{cell.format(i + 0.5, -1)},{mask},{i % 2}\n" for i, mask in enumerate(masks)]
    graph = read(RING, "id,v,train_mask,valid_mask,test_mask,y\n" + "".join(rows), target="y")
    assert (graph.schema.channels, graph.splits.tolist()) == (["v0", "v1"], [[1, 1, 2, 3]])
    assert values(graph) == [[i + 0.5, -1] for i in range(4)]
    assert values(glaudio.prepare(edges="edges.csv", nodes="nodes.csv", like=glaudio.encode(graph, "s.h5"))) == values(
        graph
    )


@pytest.mark.parametrize(
    ("column", "message"),
    [
        (["[1 2]", "[1 2]", "[1 ... 2]", "[1 2]"], "row 4, column 'c' .* not a vector of 2"),
        ([">5", ">5", "<=1", "2.5"], "'>5' at row 2, .* censored .*--categorical"),
        (["1.5 kg", "2.5 kg", "1.0 kg", "3.5 kg"], "'1.5 kg' at row 2"),
    ],
)
def test_a_column_that_is_nearly_numbers_is_refused_unless_it_is_named_categorical(column, message):
    nodes = "id,c\n" + "".join(f"{i},{cell}\n" for i, cell in enumerate(column))
    with pytest.raises(GLAudioError, match=message):
        read(RING, nodes)
    assert read(RING, nodes, categorical="c").schema.width == len(set(column))


def test_bands_without_a_plain_number_are_classes():
    assert read(RING, "id,y\n0,>50\n1,<=50\n2,>50\n3,>50\n", target="y").schema.classes == (("<=50", ">50"),)


def test_overlapping_masks_are_refused_by_row():
    with pytest.raises(GLAudioError, match="overlap at row 3"):
        read(RING, "id,train_mask,test_mask\n0,1,0\n1,1,1\n2,0,1\n3,0,0\n")


def test_features_from_an_array_join_the_tables_and_are_repeated_by_like():
    np.save("x.npy", np.arange(8.0).reshape(4, 2))
    nodes = "id,age\nd,9\nc,8\nb,7\na,6\n"
    graph = read("from,to\na,b\nc,d\n", nodes, features="x.npy")
    assert (graph.schema.channels, values(graph)[1]) == (["age", "features0", "features1"], [8, 2, 3])
    signals = glaudio.encode(graph, "s.h5")
    assert values(read("from,to\na,b\n", nodes, features=np.ones((4, 2)), like=signals))[0] == [9, 1, 1]
    with pytest.raises(GLAudioError, match="made with --features"):
        read("from,to\na,b\n", nodes, like=signals)
    assert values(read("3 1\n1 0\n", features="x.npy")) == [[0, 1], [2, 3], [4, 5], [6, 7]]
    with pytest.raises(GLAudioError, match="not the numbers of the 4 rows"):
        read("1 2\n3 4\n", features="x.npy")
    with pytest.raises(GLAudioError, match=r"shape \(4, 2\), for 2 nodes"):
        read("from,to\na,b\n", "id\na\nb\n", features="x.npy")


def test_small_differences_between_large_values_survive():
    nodes = "id,seen,age\n" + "".join(f"{i},{1_800_000_000 + i},{i + 0.1}\n" for i in range(4))
    read(RING, nodes, output="graph.h5")
    with glaudio.open(glaudio.encode("graph.h5", "s.h5")) as signals:
        np.testing.assert_allclose(signals[:, 0, 0], (np.arange(4) - 1.5) / 1.25**0.5, atol=1e-5)
    assert Graph.load("graph.h5").features[:, 0].tolist() == [1_800_000_000 + i for i in range(4)]
    assert read(RING, nodes, ignore="seen").features.dtype == np.float32


@pytest.mark.parametrize(
    ("nodes", "options"),
    [
        (None, {"id_column": "id"}),
        (None, {"ignore": "x"}),
        (None, {"fill_missing": "mean"}),
        (None, {"task": "regression"}),
        (None, {"repeated": "max"}),
        (None, {"sheet": "edges"}),
        (None, {"separator": "tab"}),
        ("id,y\n0,a\n1,b\n2,a\n3,b\n", {"categorical": "id"}),
        ("id,y,split\n0,a,train\n1,b,test\n2,a,\n3,b,\n", {"split_seed": 3}),
    ],
)
def test_a_flag_without_effect_is_refused(nodes, options):
    with pytest.raises(GLAudioError, match=f"--{next(iter(options)).replace('_', '-')} does not apply"):
        read(RING, nodes, **options)


def test_the_summary_names_each_columns_part_and_no_control_character_gets_through(cli):
    written("e.csv", "from,to,weight,\x1b[2Jmemo\na,b,2,x\n")
    written("n.csv", "id,blank,hue,y,split\na,,red,\x1b[31mup,train\nb,,blue,down\x07,test\n")
    output = cli("prepare --edges e.csv --nodes n.csv --target y -o g.h5")
    assert r"e.csv: ends 'from', 'to'; weight 'weight'; left out '\x1b[2Jmemo'." in output
    assert "n.csv: identifier 'id'; target 'y'; split 'split'; features 'hue'; left out 'blank'." in output
    output += cli("info g.h5") + cli.refusal("prepare --edges e.csv --weight-column none_such -o g.h5")
    assert r"\x1b[31mup" in output
    assert not {"\x1b", "\x07"} & set(output)


@pytest.mark.parametrize(
    ("last", "message"),
    [("a\0x,b\n", "Row 302 .* NUL"), ('a,"b\nc,d\n', "Row 302 .* quote"), ('"a,b\nc,d\n"e,f\n', "Line 302 .* quote")],
)
def test_damage_far_down_a_file_is_found_in_any_block(monkeypatch, last, message):
    monkeypatch.setattr("glaudio.tables.text.BLOCK_CHARACTERS", 500)
    with pytest.raises(GLAudioError, match=message):
        read("from,to\n" + "".join(f"n{i},n{i + 1}\n" for i in range(300)) + last)


def test_a_quoted_cell_may_straddle_two_blocks(monkeypatch):
    monkeypatch.setattr("glaudio.tables.text.BLOCK_CHARACTERS", 40)
    text = "from,to\n" + "".join(f'"n\n{i}","n\n{i + 1}"\n' for i in range(50))
    assert links(read(text)) == {tuple(sorted((f"n\n{i}", f"n\n{i + 1}"))): 1 for i in range(50)}
    with pytest.raises(GLAudioError, match="Row 52 "):
        read(text + "alone\n")
