import html
import re
from collections import Counter

import networkx
import pydot
import pytest

from kbtool.graph.views import Tie
from kbtool.index.plain import plain
from kbtool.publish.notations import Notation


def nodes(folder, *arguments):
    return {node["id"] for node in folder.json("graph", *arguments)["nodes"]}


def test_a_claim_shows_its_premises_checks_and_objections_but_not_their_grounds(argued):
    premises = {"CLAIM-002", "CLAIM-001", "NOTE-001#C1", "NOTE-001", "LIT-001"}
    assert nodes(argued, "claim-2") == premises | {"CHECK-001", "CLAIM-003"}
    assert nodes(argued, "claim-2", "--depth", "1") == {"CLAIM-002", "CLAIM-001"}


def test_any_other_document_shows_its_links_both_ways(argued):
    assert nodes(argued, "LIT-1") == {"LIT-001", "NOTE-001", "CLAIM-002"}
    assert nodes(argued, "LIT-1", "--depth", "0") == {"LIT-001"}
    assert "CLAIM-001" in nodes(argued, "LIT-1", "--depth", "2")
    assert nodes(argued, "CLAIM-2", "--view", "neighbourhood") == {"CLAIM-002", "CLAIM-001", "LIT-001"}


def test_a_link_to_a_row_is_a_link_to_its_note(argued):
    assert {"CLAIM-001", "LIT-002"} <= nodes(argued, "NOTE-1")
    assert nodes(argued, "NOTE-1", "--relation", "grounds") == {"NOTE-001", "NOTE-001#C1", "CLAIM-001"}


def test_relations_narrow_the_edges(argued):
    edges = argued.json("graph", "--relation", "cites,RESTS_ON")["edges"]
    assert sorted(tuple(edge.values()) for edge in edges) == [
        ("CLAIM-002", "cites", "LIT-001", 2),
        ("CLAIM-002", "rests_on", "CLAIM-001", 1),
        ("LIT-002", "cites", "NOTE-001#C2", 1),
    ]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--relation", "rest_on"], "Did you mean rests_on?"),
        (["CLAIM-9"], "has no CLAIM-9"),
        (["--depth", "2"], "Name one"),
        (["-o", "picture.png"], "Add --format"),
    ],
)
def test_a_request_that_cannot_be_met_says_why(argued, arguments, message):
    result = argued.run("graph", *arguments)
    assert (result.exit_code, message in result.stderr) == (2, True)


def test_json_and_graphml_are_one_graph_to_networkx(argued):
    from_json = networkx.node_link_graph(argued.json("graph"), edges="edges")
    from_graphml = networkx.parse_graphml(argued.run("graph", "--format", "graphml").stdout)
    assert sorted(from_json.edges(data="relation")) == sorted(from_graphml.edges(data="relation"))
    for graph in (from_json, from_graphml):
        claim = graph.nodes["CLAIM-001"]
        assert (claim["strength"], claim["standing"], claim["evidence"]) == ("strong", "contested", "pass")


def test_a_missing_premise_is_in_the_support(folder):
    folder.document("CLAIM-001", "grounds: LIT-404")
    assert [node["status"] for node in folder.json("graph", "CLAIM-1")["nodes"]] == ["Active", "missing"]


def test_the_name_of_the_output_file_gives_the_format(argued, tmp_path):
    assert argued.run("graph", "-o", tmp_path / "all.mmd").stdout == ""
    assert (tmp_path / "all.mmd").read_text(encoding="utf-8") == argued.open().draw(format="mermaid")
    assert argued.run("graph", "--format", "dot", "-o", argued.root / "notes/plan.md").exit_code == 2


def test_no_title_breaks_graphml(folder, awkward_title):
    assert (
        networkx.parse_graphml(folder.open().draw(format="graphml")).nodes["LIT-001"]["title"]
        == awkward_title
    )


@pytest.mark.filterwarnings("ignore::DeprecationWarning")  # pydot's own use of pyparsing
def test_no_title_breaks_dot(folder, awkward_title):
    (graph,) = pydot.graph_from_dot_data(folder.open().draw(format="dot"))
    label = graph.get_node('"LIT-001"')[0].get_label()[1:-1]
    shown = html.unescape(re.sub(r"\\(.)", lambda escape: " " if escape[1] == "n" else escape[1], label))
    assert plain(awkward_title).replace(" ", "") in shown.replace(" ", "")
    assert len(graph.get_edges()) == 1


def test_no_title_breaks_mermaid(folder, awkward_title):
    (label,) = re.findall(r'\[\["(.*)"\]\]', folder.open().draw(format="mermaid"))
    label = label.replace("<br>", " ")
    assert not set(re.sub(r"#\d+;", "", label)) & set('"<>[]{}|`*%$&#;\\')
    shown = re.sub(r"#(\d+);", lambda code: chr(int(code[1])), label)
    assert plain(awkward_title).replace(" ", "") in shown.replace(" ", "")


@pytest.mark.parametrize("form", list(Notation))
def test_the_command_streams_the_same_whole_record_that_python_returns(argued, form):
    assert argued.run("graph", "--format", form).stdout == argued.open().draw(format=form)


def test_the_whole_record_counts_each_edge_as_the_graph_holds_it(folder):
    folder.note("NOTE-001", "C1 | x | weak | y", body="LIT-001, LIT-002 and LIT-001")
    folder.document("NOTE-001-twin", "paper: LIT-001", "LIT-001")
    folder.document("LIT-002", "extends: LIT-001", "NOTE-001#C1")
    counts = Counter(folder.open().graph.edges(data="relation"))
    expected = [Tie(source, relation, target, count) for (source, target, relation), count in counts.items()]
    edges = [Tie(**edge) for edge in folder.json("graph")["edges"]]
    assert (len(edges), set(edges)) == (len(expected), set(expected))
    assert Tie("NOTE-001", "cites", "LIT-001", 3) in edges
