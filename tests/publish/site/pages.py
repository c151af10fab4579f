"""Records to build sites from, and ways to look at what was built."""

import subprocess
import sys
import sysconfig
from html.parser import HTMLParser
from pathlib import Path
from urllib.parse import unquote

from kbtool.publish.site.build import build_site

# Each sets `window.ran` if a browser ever takes it for more than text.
PAYLOAD = (
    "<script>window.ran=1</script><img src=x onerror=window.ran=1>"
    '"><svg onload=window.ran=1></svg><a href="javascript:window.ran=1">go</a>'
)
_STYLESHEET = '<?xml-stylesheet href="style.xsl" type="text/xsl"?>'
HOSTILE_SVG = f"""<?xml version="1.0"?>{_STYLESHEET}
<svg xmlns="http://www.w3.org/2000/svg" xmlns:xlink="http://www.w3.org/1999/xlink" onload="window.ran=1"
 width="60" height="60"><script>window.ran=1</script>
<h:script xmlns:h="http://www.w3.org/1999/xhtml">window.ran=1</h:script>
<foreignObject><img xmlns="http://www.w3.org/1999/xhtml" src="x" onerror="window.ran=1"/></foreignObject>
<a xlink:href="javascript:window.ran=1"><set attributeName="href" to="javascript:window.ran=1"/>
<rect width="60" height="60" fill="teal" ONCLICK="window.ran=1"/></a></svg>"""
PLAIN_SVG = '<svg xmlns="http://www.w3.org/2000/svg" width="60" height="60"><circle r="30"/></svg>'


class Page(HTMLParser):
    def __init__(self, file):
        super().__init__()
        self.html = file.read_text(encoding="utf-8")
        self.tags, self.links, self._words, self._open = [], [], [], None
        self.feed(self.html)
        self.text = " ".join("".join(self._words).split())
        self.ids = {attributes["id"] for _, attributes in self.tags if "id" in attributes}

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))
        self._words.append(" " * (tag in ("td", "th", "small", "li", "div", "dd", "dt", "blockquote")))
        if tag == "a":
            self._open = dict(attributes).get("href"), len(self._words)

    def handle_endtag(self, tag):
        if tag == "a" and self._open:
            self.links.append(("".join(self._words[self._open[1] :]), self._open[0]))
            self._open = None

    def handle_data(self, data):
        self._words.append(data)


class Built:
    def __init__(self, folder, path=None):
        self.path = build_site(folder.open().knowledge, path or folder.root.parent / "out").folder

    def __getitem__(self, name):
        return Page(self.path / f"{name}.html")

    def holds(self, words):
        return any(words.encode() in file.read_bytes() for file in self.path.rglob("*") if file.is_file())

    def dead_links(self):
        pages = {file.name: Page(file) for file in self.path.glob("*.html")}
        dead = []
        for name, page in pages.items():
            for address in (a[key] for _, a in page.tags for key in ("href", "src") if key in a):
                file, _, fragment = address.partition("#")
                file = file.partition("?")[0] or name
                if not address.startswith(("http", "mailto:", "data:image")) and not (
                    (self.path / file).is_file() and (not fragment or unquote(fragment) in pages[file].ids)
                ):
                    dead.append((name, address))
        return dead


def lychee(site):
    program = Path(sysconfig.get_path("scripts"), "lychee")
    arguments = [program, "--offline", "--include-fragments", "--no-progress", f"{site}/*.html"]
    return subprocess.run(arguments, capture_output=True, text=True, check=False)


def add_check(folder, code, tests, expect, *, figure=PLAIN_SVG, name="plot.svg", metrics=None, front=""):
    """A check whose script reports `size`, which its parameters set, and draws a figure."""
    folder.write(
        f"record/{code.lower()}.py",
        "def run(trial):\n"
        f"    (trial.out / {name!r}).write_text({figure!r})\n"
        f"    return {{'size': trial.params['size'], **{metrics or {}!r}}}\n",
    )
    specification = f"tests: [{tests}]\nscope: analogue\nscript: {code.lower()}.py\nparams: {{size: 0.25}}"
    folder.document(code, f"{specification}\nexpect: ['{expect}']\n{front}", "It measures a size.")


def write_tested_record(folder):
    """CLAIM-001 is strong and passes; CLAIM-002 fails, which undermines CLAIM-003."""
    folder.note(
        "NOTE-001",
        "C1 | Guidance divides p(z|c) by p(z) | strong (proof) | Section 3",
        "C2 | Schrödinger bridges are smooth | weak | an aside",
    )
    folder.document("CLAIM-001", "strength: strong\ngrounds: [NOTE-001#C1]", title="Fields have curl")
    folder.document("CLAIM-002", "strength: moderate", "Curl in learned fields, see CLAIM-1.", title="Big")
    folder.document("CLAIM-003", "strength: weak\nrests_on: [CLAIM-002]\ntags: [a b]", title="Bigger")
    control = "seeds: [0, 1]\ncontrols:\n  huge: {params: {size: 7}, breaks: size}"
    add_check(folder, "CHECK-001", "CLAIM-001, NOTE-001#C1", "size < 1", front=control)
    add_check(folder, "CHECK-002", "CLAIM-002", "size > 1")
    folder.open().run(device="cpu")


def write_hostile_record(folder):
    quoted = "'" + PAYLOAD + "'"
    in_name = "<img src=x onerror=window.ran=1>'" if sys.platform != "win32" else "onerror='"
    body = f"""{PAYLOAD}

# {PAYLOAD}

[a](javascript:window.ran=1) [b](<java\tscript:window.ran=1>) <a href="&#106;avascript:window.ran=1">c</a>
[d](data:text/html,<script>window.ran=1</script>) <javascript:window.ran=1> [[LIT-1|{PAYLOAD}]]
<abbr title="LIT-001 \ufdd00\ufdd1 &#xFDD0;0&#xFDD1; <a href=x onmouseover=window.ran=1>">e</abbr>
![LIT-001" onerror="window.ran=1](figure.svg) [page](page.html) [svg](figure.svg) [xhtml](page.xhtml)
$\\text{{<img src=x onerror=window.ran=1>}}$ $\\href{{javascript:window.ran=1}}{{x}}$
$\\style{{x" onclick="window.ran=1}}{{y}}$ $\\unicode{{x3C}}script$ $\\frac{{{PAYLOAD}$

<iframe srcdoc="<script>parent.ran=1</script>"></iframe><style>*{{color:red}}</style>
<math><mtext><table><mglyph><style><img src=x onerror=window.ran=1></style></mglyph></table></mtext></math>

<form action="javascript:window.ran=1"><button>f</button></form><base href="elsewhere/">
"""
    # Chromium runs no script of a file that awaits its stylesheet, so only the check's figure names one.
    folder.write("record/figure.svg", HOSTILE_SVG.replace(_STYLESHEET, ""))
    folder.write("record/page.html", PAYLOAD)
    folder.write("record/page.xhtml", HOSTILE_SVG)
    folder.write("README.md", f"# {PAYLOAD}\n\nLIT-001")
    folder.write(f"notes/{in_name}.md", f"payload {PAYLOAD} LIT-001")
    front = f"summary: {quoted}\ntags: [{quoted}]\nurl: javascript:window.ran=1\n{quoted}: {quoted}"
    folder.document("LIT-001", front, body, title=quoted)
    row_id = '"onclick="window.ran=1'
    folder.note("NOTE-001", f"C1 | {PAYLOAD} | strong {PAYLOAD} | {PAYLOAD}", f"{row_id} | x | weak | y")
    folder.document(f"CLAIM-001-{in_name}", "grounds: [NOTE-001#C1]", title=quoted, status=quoted)
    control = f"controls:\n  {quoted}: {{params: {{size: 7, {quoted}: [{quoted}]}}, breaks: size}}"
    hostile = {"figure": HOSTILE_SVG, "name": f"{in_name}.svg", "metrics": {PAYLOAD: 1}, "front": control}
    add_check(folder, "CHECK-001", "CLAIM-001", "size < 1", **hostile)
    folder.open().run(device="cpu")
