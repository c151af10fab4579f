"""Edits on generated records, judged by reading the record again."""

import posixpath
from urllib.parse import quote

from hypothesis import given, settings
from hypothesis import strategies as st

from tests.edit.files import CONVERSES, contents
from tests.support import Folder

FOLDERS = st.sampled_from(["record", "record/a", "record/b c", "record/a/ü"])
NUMBERS = (1, 10, 100)
FORMS = [
    *("{code}", "`{code}`", "[[{code}]]", "[[{code}|it]]", "ANTH-{code}", "{code}1", "\n```\n{code}\n```\n"),
    *("[{code}]({path})", "[see {code}]({path}#top)", "![a](<{path}>)", '<a href="{path}">{code}</a>'),
    *("[{code}]({code}.md)", "[{code}]\n\n[{code}]: {path}\n", "[a][x]\n\n[x]: {path}\n", "\n## On {code}\n"),
    *("[a]({path}#on-{slug})", "[a](#on-{slug})", "😀", "\r\n", "\n\n"),
]


@st.composite
def records(draw):
    folders = {number: draw(FOLDERS) for number in NUMBERS}
    codes = {number: st.sampled_from([f"LIT-{number:03d}", f"LIT-tmp{number:05d}"]) for number in NUMBERS}
    files = {"kbtool.yaml": CONVERSES}
    for number, folder in folders.items():
        pieces = []
        for form, cited in draw(st.lists(st.tuples(st.sampled_from(FORMS), st.sampled_from(NUMBERS)))):
            code = draw(codes[cited])
            path = quote(posixpath.relpath(f"{folders[cited]}/LIT-{cited:03d}.md", folder))
            pieces.append(form.format(code=code, path=path, slug=code.lower()))
        extends = draw(st.sampled_from(["[{}]", "{}", "\n  - '{}'"])).format(draw(st.one_of(*codes.values())))
        front = f"title: T\nstatus: Active\nformerly: [LIT-tmp{number:05d}]\nextends: {extends}"
        files[f"{folder}/LIT-{number:03d}.md"] = f"---\n{front}\n---\n" + " ".join(pieces)
    return files


def written(tmp_path_factory, files):
    folder = Folder(tmp_path_factory.mktemp("record"))
    for path, content in files.items():
        folder.write(path, content)
    return folder


def meaning(folder):
    """What each citation leads to, with documents known by the temporary code that no edit changes."""
    record = folder.open()
    knowledge = record.knowledge
    names = {code: document.formerly[0] for code, document in knowledge.catalog.documents.items()}
    cited = {
        names[knowledge.citer(path)]: [(names.get(link.target.document), link.target.fault) for link in links]
        for path in knowledge.snapshot.sources
        for links in [knowledge.links.of_file(path)]
    }
    edges = {(names[edge.source], edge.name, names[edge.target]) for edge in knowledge.relations.edges}
    return cited, edges, sorted(finding.rule for finding in record.lint())


@settings(max_examples=settings.default.max_examples // 2)
@given(records(), st.sampled_from(NUMBERS), FOLDERS, st.sampled_from(["LIT-007", "LIT-2000-a (b)"]))
def test_after_a_move_every_citation_leads_where_it_did(tmp_path_factory, files, number, to, name):
    folder = written(tmp_path_factory, files)
    before = meaning(folder)
    result = folder.run("mv", f"LIT-{number}", f"{to}/{name}.md")
    assert result.exit_code == 0, result.stderr
    assert meaning(folder) == before


@settings(max_examples=settings.default.max_examples // 2)
@given(records())
def test_one_fix_leaves_nothing_to_fix(tmp_path_factory, files):
    folder = written(tmp_path_factory, files)
    edges = meaning(folder)[1]
    folder.run("lint", "--fix")
    fixed = contents(folder)
    assert "Nothing to fix." in folder.run("lint", "--fix").stderr
    assert [finding for finding in folder.open().lint() if finding.fixes] == []
    assert (contents(folder), meaning(folder)[1]) == (fixed, edges)
