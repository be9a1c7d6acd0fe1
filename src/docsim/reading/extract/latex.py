"""LaTeX: the title and the prose of one source file. Displayed formulas are left out."""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache
from typing import Any

from docsim.errors import counted
from docsim.reading.encoding import whole_text
from docsim.reading.extract.latex_source import argument, expanded
from docsim.reading.extract.prose import Prose
from docsim.reading.extract.text import PLAIN, one_document
from docsim.reading.format import Format, Head, Rows, Source, Stream
from docsim.reading.limits import MAX_RECORD_BYTES
from docsim.reading.packages import reporting_damage, silence
from docsim.reading.references.quoting import MARKUP_SUFFIXES
from docsim.records import QUOTE_INDENT

# Commands by their arguments: `*` is an optional star, `[` an optional argument and `{` a required one.
_UNSEEN = {
    "": "maketitle today centering hline tableofcontents - /",
    "[": "toprule midrule bottomrule footnotemark printbibliography linebreak pagebreak",
    "*[[{": "cite",
    "*[{": """label ref eqref pageref autoref cref Cref vref nameref includegraphics bibliography bibliographystyle
        addbibresource input include subfile usepackage documentclass vspace hspace color pagestyle thispagestyle index
        hyphenation cline rowcolor cellcolor arrayrulecolor phantom todo selectlanguage graphicspath captionsetup
        hypersetup pagenumbering markright setcitestyle deleted ccsdesc newcounter linespread urlstyle""",
    "[{{": "setlength addtolength setcounter addtocounter rule markboth fontsize numberwithin pdfbookmark",
    "{{{": "definecolor addcontentsline",
}
# Of these, the last argument is the text.
_INLINE = {
    "{": "texttt textsf textup textmd textnormal textsuperscript textsubscript mbox hbox fbox uline MakeUppercase",
    "[{": "hyperref makecell shortstack added",
    "[[{": "makebox framebox",
    "[{{": "textcolor colorbox scalebox rotatebox raisebox parbox foreignlanguage bibinfo bibfield",
    "*[{{{": "multicolumn multirow resizebox",
}
_HEADINGS = """title subtitle part chapter section subsection subsubsection paragraph subparagraph caption abstract
    keywords author affiliation address institute date"""
_BREAKS = {"": "par newpage clearpage and And AND", "[": "item", "[{": "bibitem", "*[": "\\"}
_ENVIRONMENTS = {
    "[": "figure figure* table table* itemize enumerate description algorithm algorithmic center abstract",
    "[{": "tabular longtable minipage subfigure subtable multicols thebibliography spacing otherlanguage",
    "{[{": "tabular* tabularx tabulary",
    "[{[{": "wrapfigure wraptable",
}
_QUOTES = {"": "quotation verse", "[": "quote quoting", "[[": "displayquote"}
_FORMULAS = "equation align alignat flalign gather multline eqnarray displaymath"
# Characters that are never text, and so can carry the structure through pylatexenc.
_PARAGRAPH, _NOTE, _NOTE_END, _QUOTE, _QUOTE_END = _STRUCTURE = "\ufdd0", "\ufdd1", "\ufdd2", "\ufdd3", "\ufdd4"
_BIBLIOGRAPHY = r"(?s)\\begin\{thebibliography\}.*?\\end\{thebibliography\}"


def _read(stream: Stream, source: Source) -> Iterator[Rows]:
    silence("pylatexenc")
    with reporting_damage(source):
        body = _body(expanded(whole_text(stream, source, MAX_RECORD_BYTES)))
        text = _paragraphs(_converted(body))
        if others := re.findall(r"\\(?:input|include|subfile)\b\s*\{?([^{}\s]+)", body):
            source.warn(
                f"{source.name} takes in {counted(len(others), 'other file')}, such as {others[0]}, whose text is not "
                "part of its record. For the whole manuscript, give its PDF."
            )
    if not source.skipped:
        yield from one_document(source, text)


def _body(latex: str) -> str:
    """The bibliography goes last, since nothing in plain text would show where it ends."""
    if begin := re.search(r"\\begin\s*\{document\}", latex):
        preamble, (body, *ends) = latex[: begin.start()], re.split(r"\\end\s*\{document\}", latex[begin.end() :])
        if not ends:
            raise EOFError(r"it has no \end{document}")
        starts = re.finditer(r"\\(?:title|subtitle|abstract)\b\s*(?:\[[^\]]*\])?", preamble)
        front = [argument(preamble, start.end())[0] for start in starts]
        front += re.findall(r"(?s)\\begin\{abstract\}(.*?)\\end\{abstract\}", preamble)
        latex = "\n\n".join([*front, body])
    lists = re.findall(_BIBLIOGRAPHY, latex)
    return "\n\n".join([re.sub(_BIBLIOGRAPHY, "", latex), *(["References", *lists] if lists else [])])


def _converted(latex: str) -> str:
    from pylatexenc.latex2text import LatexNodes2Text

    arguments, meanings = _contexts()
    latex = re.sub(r"(?s)(?<!\\)(?:\\\[.*?\\\]|\$\$.*?\$\$)|\\cmidrule(?:\(\w*\))?\{[\d-]*\}", " ", latex)
    latex = re.sub(r"\\(?!citenamefont)[a-zA-Z]*[cC]ite[a-zA-Z]*", r"\\cite", latex)  # Each package has its own.
    latex = re.sub(r"\\xspace\b", "{}", latex)  # Either keeps the space that follows.
    latex = re.sub(r"\n\s*\n", _PARAGRAPH, latex)  # pylatexenc would drop one that follows a command.
    converter = LatexNodes2Text(meanings, strict_latex_spaces="macros")
    return unicodedata.normalize("NFC", converter.latex_to_text(latex, latex_context=arguments))


@cache
def _contexts() -> tuple[Any, Any]:
    """pylatexenc's knowledge of commands, with ours in front: which arguments each takes, and what it stands for."""
    from pylatexenc import latex2text, latexwalker, macrospec

    def last(before: str = "", after: str = "") -> Any:
        return lambda node, l2tobj: before + l2tobj.nodelist_to_text(_last_argument(node)) + after

    def content(node: Any, l2tobj: Any) -> str:
        return _PARAGRAPH + l2tobj.nodelist_to_text(node.nodelist) + _PARAGRAPH

    def quote(node: Any, l2tobj: Any) -> str:
        return _QUOTE + l2tobj.nodelist_to_text(node.nodelist) + _QUOTE_END

    def named(groups: list[tuple[dict[str, str], Any]]) -> list[tuple[str, str, Any]]:
        return [(name, form, text) for by, text in groups for form, names in by.items() for name in names.split()]

    commands = named([
        (_UNSEEN, ""),
        (_INLINE, last()),
        (_BREAKS, _PARAGRAPH),
        ({"*[{": _HEADINGS}, last(_PARAGRAPH, _PARAGRAPH)),
        ({"[{": "footnote footnotetext endnote thanks marginpar"}, last(_NOTE, _NOTE_END)),
        ({"[[{": "blockquote"}, last(_QUOTE, _QUOTE_END)),
        ({"{": "enquote"}, last("“", "”")),
        ({"": "newline newblock"}, " "),
        ({"": "appendix"}, f"{_PARAGRAPH}Appendix{_PARAGRAPH}"),
        *(({"": logo}, logo) for logo in ("TeX", "LaTeX", "BibTeX")),
    ])  # fmt: skip
    formulas = " ".join(f"{name} {name}*" for name in _FORMULAS.split())
    environments = named([(_ENVIRONMENTS, content), (_QUOTES, quote), ({"": formulas}, " ")])
    arguments, meanings = latexwalker.get_default_latex_context_db(), latex2text.get_default_latex_context_db()
    arguments.add_context_category(
        "prose",
        macros=[macrospec.MacroSpec(name, form) for name, form, _ in commands],
        environments=[macrospec.EnvironmentSpec(name, form) for name, form, _ in environments],
        prepend=True,
    )
    meanings.add_context_category(
        "prose",
        macros=[latex2text.MacroTextSpec(name, text) for name, _, text in commands],
        environments=[latex2text.EnvironmentTextSpec(name, text) for name, _, text in environments],
        prepend=True,
    )
    return arguments, meanings


def _last_argument(node: Any) -> list[Any]:
    return node.nodeargd.argnlist[-1:] if node.nodeargd else []


def _paragraphs(marked: str) -> str:
    within, quotes = [Prose()], 0
    for piece in re.split(f"([{''.join(_STRUCTURE)}])", marked):
        if piece in (_PARAGRAPH, _QUOTE, _QUOTE_END):
            within[-1].end_paragraph("quote" if quotes > 0 and len(within) == 1 else "plain")
            quotes += (piece == _QUOTE) - (piece == _QUOTE_END)
        elif piece == _NOTE:
            within.append(Prose())
        elif piece == _NOTE_END and len(within) > 1:
            note = within.pop().finish()
            within[-1].add_aside(note)
        else:
            within[-1].add(re.sub(r"\s+", " ", piece))
    lines = (
        QUOTE_INDENT * line.startswith(QUOTE_INDENT) + " ".join(line.split()) for line in within[0].finish().split("\n")
    )
    return re.sub(r" (?=[.,;](?:\s|$))", "", "\n".join(filter(None, lines)))  # The space before a citation.


_OPENING = r"(?:%.*\n\s*)*+\\(?:documentclass|documentstyle|RequirePackage|PassOptionsToPackage|pdfoutput)\b"


def _recognise(head: Head) -> object:
    """A bibliography may have a preamble, and a text may open with a specimen and say more after it."""
    if head.named.write_records and head.named.if_named and head.named.if_named in head.text:
        return False
    if head.named is PLAIN:
        body, _, after = head.text.partition("\\begin{document}")[2].partition("\\end{document}")
        if head.suffix in MARKUP_SUFFIXES or len(re.sub(r"%.*", "", after).strip()) > len(body):
            return False
    return re.match(_OPENING, head.text)


LATEX = Format("latex", ".tex .ltx", _read, recognise=_recognise, if_named="", is_document=True)
