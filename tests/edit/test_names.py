from kbtool.graph.targets import relink


def test_a_link_that_leads_out_of_the_root_still_does_from_another_folder():
    assert relink("../../code/fit.py", "record/old", "../code/fit.py") == "../../../code/fit.py"


def test_an_alias_with_an_unpadded_number_resolves(folder):
    folder.write("kbtool.yaml", "schemes:\n  LIT: {dir: record, alias: 'LIT-{first_author}-{number}'}")
    folder.document("LIT-002", "first_author: Berg")
    assert folder.open().show("LIT-Berg-2").id == "LIT-002"
