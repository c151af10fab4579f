"""The LaTeX of a bibliography's fields as text, with accents as letters and maths as written."""

from __future__ import annotations

import html
import re
import unicodedata
from typing import Any

from pylatexenc import latex2text, latexwalker, macrospec

from kbtool.edit.settings import one_line
from kbtool.schema.identifiers import plain_address

_HTML_STYLE = re.compile(r"</?(?:i|b|em|strong|sub|sup|scp|tt)>")  # as Crossref has them in titles
_HTML_ENTITY = re.compile(r"\\?(&#?\w+;)")
_MARKUP = re.compile(r"[\\{}~`]|--|''")
_MATHS = re.compile(r"((?<!\\)\$(?!\s)(?:[^$\\]|\\.)+(?<!\s)\$(?!\d))")
_BRACKETED_MATHS = re.compile(r"(?<!\\)\\\(\s*(.+?)\s*\\\)")
_SYMBOLS = {
    "textbackslash": "\\",
    "textbraceleft": "{",
    "textbraceright": "}",
    "textasciicircum": "^",
    "textasciitilde": "~",
    "textless": "<",
    "textgreater": ">",
    "textbar": "|",
    "textunderscore": "_",
    "textquotesingle": "'",
    "textquotedbl": '"',
    "textdollar": "$",
    "TeX": "TeX",
    "LaTeX": "LaTeX",
    "BibTeX": "BibTeX",
}
_STYLES = ("texttt", "textsf", "textup", "textmd", "textnormal", "mbox", "textsuperscript", "textsubscript")
_WORDLESS = re.compile(
    r"em|it|bf|sc|rm|tt|sf|sl|\w+(?:shape|series|family|size|font)|small|large"
    r"|relax|protect|xspace|par|newblock|newline|noindent|allowbreak|[^A-Za-z]"
)


class _Decoder(latex2text.LatexNodes2Text):  # type: ignore[misc]
    def __init__(self) -> None:
        context = latex2text.get_default_latex_context_db()
        macros = [latex2text.MacroTextSpec(name, symbol) for name, symbol in _SYMBOLS.items()]
        macros += [latex2text.MacroTextSpec(name, discard=False) for name in _STYLES]
        macros += [latex2text.MacroTextSpec("href", "%(2)s"), latex2text.MacroTextSpec("noopsort")]
        macros += [latex2text.MacroTextSpec("url", lambda node: plain_address(node.latex_verbatim()))]
        context.add_context_category("bibliography", macros=macros, prepend=True)
        super().__init__(context, math_mode="verbatim")

    def macro_node_to_text(self, node: Any) -> Any:
        """pylatexenc drops a macro that it does not know, though `\\method` may be the title's subject."""
        is_known = self.latex_context.get_macro_spec(node.macroname) or _WORDLESS.fullmatch(node.macroname)
        end = node.pos + node.len
        is_style = re.match(r"\{[^}]", node.parsing_state.s[end : end + 2])
        try:
            return super().macro_node_to_text(node) if is_known or is_style else node.latex_verbatim()
        except (LookupError, AttributeError):  # its arguments are missing
            return node.latex_verbatim()


def _grammar() -> Any:
    grammar = latexwalker.get_default_latex_context_db()
    macros = [macrospec.MacroSpec("href", "{{"), macrospec.MacroSpec("noopsort", "{")]
    grammar.add_context_category("bibliography", macros=macros, prepend=True)
    return grammar


_DECODER, _GRAMMAR = _Decoder(), _grammar()


def plain_text(latex: str) -> str:
    latex = _HTML_ENTITY.sub(lambda match: html.unescape(match[1]), _HTML_STYLE.sub("", latex))
    if _MARKUP.search(latex):
        # Unescaped, `%`, `&` and `$` are what they look like: nobody puts a comment or a table in a title.
        parts = _MATHS.split(_BRACKETED_MATHS.sub(r"$\1$", latex))
        parts[::2] = [re.sub(r"(?<!\\)[%&$]", r"\\\g<0>", part) for part in parts[::2]]
        latex = _DECODER.latex_to_text("".join(parts), latex_context=_GRAMMAR)
    return one_line(unicodedata.normalize("NFC", latex))
