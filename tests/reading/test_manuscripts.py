"""Word, OpenDocument, RTF, LaTeX and HTML. The samples are model-written."""

import io
import zipfile

import pytest

import docsim
from docsim.records import QUOTE_INDENT
from docsim.text.bibliography import find_bibliographies
from docsim.text.quotations import find_quotations

TRANSITIONAL = "http://schemas.openxmlformats.org/wordprocessingml/2006/main"
STRICT = "http://purl.oclc.org/ooxml/wordprocessingml/main"


@pytest.fixture
def read(tmp_path):
    def text(name, content, **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return "|".join(docsim.read(tmp_path / name, **options)["text"].to_pylist())

    return text


def zipped(members):
    with zipfile.ZipFile(file := io.BytesIO(), "w") as package:
        for name, content in members.items():
            package.writestr(name, content)
    return file.getvalue()


def run(text):
    return f"<r><t>{text}</t></r>"


def word(body, namespace=TRANSITIONAL, prologue=""):
    spaces = f'xmlns="{namespace}" xmlns:w="{namespace}" xmlns:mc="urn:mc"'

    def links(**targets):
        listed = "".join(f'<Relationship Type="urn:x/{kind}" Target="{to}"/>' for kind, to in targets.items())
        return f"<Relationships>{listed}</Relationships>"

    def notes(kind):
        listed = "".join(f'<{kind} w:id="{n}"><p>{run(f"{kind} {n}")}</p></{kind}>' for n in (1, 2))
        return f"<{kind}s {spaces}>{listed}</{kind}s>"

    return zipped(
        {
            "[Content_Types].xml": "<Types/>",
            "_rels/.rels": links(officeDocument="/word/document2.xml"),
            "word/document2.xml": f"{prologue}<document {spaces}><body>{body}</body></document>",
            "word/_rels/document2.xml.rels": links(footnotes="f.xml", endnotes="../word/e.xml"),
            "word/f.xml": notes("footnote"),
            "word/e.xml": notes("endnote"),
        }
    )


@pytest.mark.parametrize("namespace", [TRANSITIONAL, STRICT])
def test_word_notes_and_boxes_follow_their_paragraph(read, namespace):
    box = f"<txbxContent><p>{run('A box')}</p></txbxContent>"
    body = f"""<p>{run("Moss")}<r><footnoteReference w:id="2"/><endnoteReference w:id="1"/></r>
    <r><mc:AlternateContent><mc:Choice>{box}</mc:Choice><mc:Fallback>{box}</mc:Fallback></mc:AlternateContent></r>
    <del><r><footnoteReference w:id="1"/></r></del>{run(" grows.")}</p><p>{run("References")}</p>"""
    assert read("a.docx", word(body, namespace)) == "Moss grows.\nfootnote 2\nendnote 1\nA box\nReferences"


def test_word_changes_and_fields(read):
    begin, separate, end = (f'<r><fldChar w:fldCharType="{kind}"/></r>' for kind in ("begin", "separate", "end"))
    body = f"""<p><pPr><tabs><tab/></tabs><rPr><del/></rPr></pPr><moveFrom>{run("walls")}</moveFrom>{run("Da")}</p>
    <p><ins>{run("mp ")}</ins><del><r><delText>dry</delText><br/></r></del><moveTo>{run("walls")}</moveTo>
    <r><rPr><vanish/></rPr><t>hidden</t></r><r><rPr><vanish w:val="0"/></rPr><cr/><t>in </t></r>
    {begin}<r><instrText>IF</instrText></r>{begin}{separate}{run("code")}{end}{separate}{run("2019")}{end}
    <r><ruby><rt>{run("こけ")}</rt><rubyBase>{run("苔")}</rubyBase></ruby></r></p>"""
    assert read("a.docx", word(body)) == "Damp walls\nin 2019苔"


def test_a_zip_of_word_files_is_an_archive(read):
    one, other = word(f"<p>{run('One')}</p>"), word(f"<p>{run('Two')}</p>")
    assert read("a.zip", zipped({"word/a.docx": one, "word/b.docx": other})) == "One|Two"
    assert read("b.zip", one) == "One"


def odt(body):
    content = f'<document-content xmlns="urn:o" xmlns:s="urn:svg-compatible:1.0"><body><text>{body}</text></body>'
    return zipped(
        {"mimetype": "application/vnd.oasis.opendocument.text", "content.xml": content + "</document-content>"}
    )


@pytest.mark.parametrize("name", ["a.fodt", "a.odt", "a.xml"])
def test_flat_open_document(read, name):
    content = """<?xml version="1.0"?>
    <o:document xmlns:o="urn:o" xmlns="urn:t" o:mimetype="application/vnd.oasis.opendocument.text">
    <o:meta><p>No</p></o:meta><o:body><o:text><h>Walls</h><p>Moss<s/>grows.</p></o:text></o:body></o:document>"""
    assert read(name, content) == "Walls\nMoss grows."
    with pytest.raises(docsim.InputError, match="cut off"):
        read(name, content[:-20])


@pytest.mark.parametrize("name", ["a.odt", "a.docx"])
def test_open_document(read, name):
    body = """<tracked-changes><deletion><p>Gone</p></deletion></tracked-changes> <h>Walls</h>
    <p>Mo<span>ss</span><note> <note-citation>1</note-citation> <note-body><p>A note</p></note-body></note><s/>grows
    <annotation><p>A comment</p></annotation>on<frame><text-box><p>A box</p></text-box><s:desc><p>x</p></s:desc></frame
    ><tab/>basalt.</p><table><table-cell><p>One</p></table-cell> <table-cell><p>Two</p></table-cell></table>"""
    assert read(name, odt(body)) == "Walls\nMoss grows on\tbasalt.\nA note\nA box\nOne\nTwo"


@pytest.mark.parametrize(
    ("body", "text"),
    [
        (r"{\info{\title No}}{\header No}{\*\new No}Mo{\b ss} \{gr" + "\r\n" + r"ows\}\par Next", "Moss {grows}\nNext"),
        (r"\'b3\'b9ka {\f1 \'eb\'f3\'e3} {\f2 \'8a\'43\'95\\} \'b3", "łąka луг 海表 ł"),
        (r"\u955?\u955\'3f{\uc2\u33492??}{\uc0\u955 x}\u-10187?\u-8452?", "λλ苔λx𝛼"),
        (
            r"Moss{\footnote\chftn A note} grows{\deleted  not{\footnote No}}{\v no}.\par End",
            "Moss grows.\nA note\nEnd",
        ),
        (r"{\field{\*\fldinst HYPERLINK x}{\fldrslt Link}}{\pict\bin3 }{\} a\cell b\cell\row", "Link a\nb"),
        (r"A{\shp{\*\shpinst{\sp{\sn x}{\sv 1}}{\shptxt Box\par}}{\shprslt Box}} wall", "A wall\nBox"),
    ],
)
def test_rtf(read, body, text):
    fonts = r"{\fonttbl{\f0\fcharset0 A;}{\f1\fcharset204 B;}{\f2\fcharset128 C;}}"
    assert read("a.doc", r"{\rtf1\ansi\ansicpg1250\deff0" + fonts + body + "}") == text


def latex(body, preamble=""):
    return f"% A draft\n\\documentclass{{article}}\n{preamble}\n\\begin{{document}}\n{body}\n\\end{{document}}\nNo"


@pytest.mark.parametrize(
    ("body", "text"),
    [
        ("Pr\\'es, na\\\"\\i ve, \\c{c}a: 5\\% % no\nof wa%\n  lls", "Prés, naïve, ça: 5% of walls"),
        (r"\section[No]{Walls}\label{a} Moss~\citep[p.~3]{b}\footnote{A note.} grows.", "Walls\nMoss grows.\nA note."),
        (r"a \iffalse no \ifx\a\b no \fi\else b \fi \begin{comment}no\end{comment}c", "a b c"),
        (r"\href{http://a%20b}{A link} \url{a_b%c} \verb|\x%| \textcolor{red}{red}", r"A link a_b%c \x% red"),
        (r"If $\alpha$ \begin{equation}x^2\end{equation} \[y\] then", "If α then"),
        (
            r"\begin{table}[h]\begin{tabular}{ll}a & b\\[2pt] c & d\end{tabular}\caption{Cells}\end{table}",
            "a b\nc d\nCells",
        ),
        (r"\name is \pair{\pair[x]{y}}\note{no} \loop", "Moss is and x and y"),
    ],
)
def test_latex(read, body, text):
    macros = r"""\title{Title}\newcommand{\name}{Moss\xspace}\newcommand\pair[2][]{#1 and #2}\def\note#1{}
    \def\loop{\loop}\newenvironment{x}{\begin{quote}}{\end{quote}}"""
    assert read("a.tex", latex(body, macros).replace("\n", "\r\n")) == f"Title\n{text}"


def test_a_latex_bibliography_is_found_and_no_more(read):
    text = read(
        "a.txt", latex(r"Moss.\begin{thebibliography}{9}\bibitem[A]{a} Ash, Walls.\end{thebibliography} Ferns.")
    )
    [(start, end)] = find_bibliographies(text)
    assert (text[:start], text[start:end]) == ("Moss. Ferns.\n", "References\nAsh, Walls.")


def test_latex_names_a_file_that_it_takes_in(read):
    with pytest.warns(docsim.DocsimWarning, match="1 other file, such as methods"):
        assert read("a.tex", "Moss \\input{methods}\n% \\input{old}") == "Moss"


@pytest.mark.parametrize(
    ("head", "text", "encoding"),
    [
        ('<title>Łąki</title><meta charset="iso-8859-2">', "Łąki są ważne", "iso-8859-2"),
        ("<META CHARSET=latin1>", "“œuf”", "cp1252"),
        ('<meta http-equiv="Content-Type" content="text/html; charset=gb2312">', "中文镕", "gbk"),
        ("<meta charset=Shift_JIS>", "海岸①", "cp932"),
        ('<?xml version="1.0" encoding="koi8-r"?>', "луг", "koi8-r"),
        ('<!-- <meta charset="koi8-r"> --><meta charset="windows-1251">', "луг", "cp1251"),
        ("", "Łąki", "utf-8"),
        ('<meta charset="iso-8859-2">', "Łąki", "utf-8"),
        ('<meta charset="iso-8859-2">', "Łąki", "utf-16"),
    ],
)
def test_a_page_is_read_in_its_charset(read, head, text, encoding):
    assert read("a.html", f"{head}<p>{text}".encode(encoding)) == text


def test_a_chosen_encoding_comes_before_the_declared_one(read):
    assert read("a.html", '<meta charset="latin1"><p>луг'.encode("koi8-r"), encoding="koi8-r") == "луг"


def test_ruby_readings_are_left_out(read):
    page = "<p><ruby>海<rt>かい</rt>岸<rp>(<rt><b>がん</b><rp>)</ruby>の<ruby><rb>湿<rt>しっ<rb>地<rt>ち</ruby>だ"
    assert read("a.html", page) == "海岸の湿地だ"


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.docx", word("<p>&a;</p>", prologue='<!DOCTYPE d [<!ENTITY a "b">]>'), "entities"),
        ("a.docx", word("<p>" * 2000 + "</p>" * 2000), "depth"),
        ("a.odt", odt("<p>Moss</p>")[:-40], "cut off"),
        ("a.rtf", r"{\rtf1 Moss {\b grows}", "cut off"),
        ("a.rtf", r"{\rtf1 " + "{" * 2000, "nested"),
        ("a.tex", latex("Moss")[:-20], "cut off"),
        ("a.tex", latex(r"\x{" * 9 + "moss" + "}" * 9, r"\def\x#1{#1#1#1#1#1#1#1#1}"), "without bound"),
    ],
    ids=lambda value: str(value)[-12:],
)
def test_a_fault_is_named(read, name, content, message):
    with pytest.raises(docsim.InputError, match=f"{name}.*{message}"):
        read(name, content)


QUOTED = (
    "The harbour silted up within ten years, and the boats that were left went north to look for herring in the sound."
)
OWN = (
    "Our own reading of the ledgers is another, and it rests on the tolls that were paid at the bridge in those years."
)


def in_word(properties):
    return word(f"<p><pPr>{properties}</pPr>{run(QUOTED)}</p>" + f"<p>{run(OWN)}</p>" * 2)


def in_open_document(style):
    return f"""<o:document xmlns:o="urn:o" xmlns="urn:t" o:mimetype="application/vnd.oasis.opendocument.text">
    <o:automatic-styles><style o:name="P1" {style}</style></o:automatic-styles>
    <o:body><o:text><p o:style-name="P1">{QUOTED}</p><p>{OWN}</p><p>{OWN}</p></o:text></o:body></o:document>"""


@pytest.mark.parametrize(
    ("name", "content", "is_quote"),
    [
        ("a.docx", in_word('<pStyle w:val="IntenseQuote"/>'), True),
        ("a.docx", in_word('<ind w:left="720"/>'), True),
        ("a.docx", in_word('<ind w:firstLine="720"/>'), False),
        ("a.docx", in_word('<ind w:left="720" w:hanging="720"/>'), False),
        ("a.docx", in_word('<numPr/><ind w:left="720"/>'), False),
        ("a.fodt", in_open_document('o:parent-style-name="Quotations">'), True),
        ("a.fodt", in_open_document('><paragraph-properties o:margin-left="1.27cm"/>'), True),
        ("a.fodt", in_open_document('o:parent-style-name="P1">'), False),
        ("a.html", f"<blockquote><p>{QUOTED}</p></blockquote><p>{OWN}<p>{OWN}", True),
        ("a.html", f"<blockquote><p>{QUOTED}<p>{OWN}<p>{OWN}", False),
        ("a.tex", latex(rf"\begin{{quotation}}{QUOTED}\end{{quotation}}{OWN}\par {OWN}"), True),
    ],
    ids=lambda value: value if len(str(value)) < 9 else "",
)
def test_a_block_quote_is_indented(read, name, content, is_quote):
    text = read(name, content)
    assert text == f"{QUOTE_INDENT * is_quote}{QUOTED}\n{OWN}\n{OWN}"
    assert [text[start:end].strip() for start, end in find_quotations(text)] == [QUOTED] * is_quote


def test_a_wholly_indented_document_is_no_quotation(read):
    assert read("a.docx", word(f'<p><pPr><ind w:left="720"/></pPr>{run(OWN)}</p>' * 2)) == f"{OWN}\n{OWN}"


def test_a_web_page_has_the_quotation_marks_that_a_browser_adds(read):
    assert read("a.html", "<p>He said <q>go north</q>.") == "He said “go north”."
