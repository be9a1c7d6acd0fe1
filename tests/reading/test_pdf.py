"""PDFs that are drawn here, piece by piece. The sample text is model-written."""

import io
import random
import zipfile
from concurrent.futures import ThreadPoolExecutor

import pypdf
import pytest

import docsim
from docsim.reading.extract.hyphenation import join_divided_words
from docsim.reading.queries import read_upload
from tests.conftest import DATA, needs_data

WORDS = "moss grows slowly over damp basalt walls while snails graze under ferns near cold springs".split()
ADVANCE = 6  # Of each glyph, at 10 points.


def pdf(*pages, turned=False):
    """A page is a list of (x, y, text), from the top left, in the order drawn."""
    unusual = sorted({character for page in pages for *_, text in page for character in text if ord(character) > 126})
    codes = {chr(code): code for code in range(32, 127)} | {one: 161 + n for n, one in enumerate(unusual)}
    pairs = " ".join(f"<{code:02x}> <{one.encode('utf-16-be').hex()}>" for one, code in codes.items())

    def stream(content):
        return f"<< /Length {len(content)} >>\nstream\n{content}\nendstream"

    objects = [
        "<< /Type /Catalog /Pages 2 0 R >>",
        f"<< /Type /Pages /Count {len(pages)} /Kids [{' '.join(f'{5 + 2 * n} 0 R' for n in range(len(pages)))}] >>",
        "<< /Type /Font /Subtype /Type1 /BaseFont /Courier /Encoding /WinAnsiEncoding /ToUnicode 4 0 R >>",
        stream(f"begincmap {len(codes)} beginbfchar {pairs} endbfchar endcmap"),
    ]
    for page in pages:
        shape = "/MediaBox [0 0 800 600] /Rotate 90" if turned else "/MediaBox [0 0 600 800]"
        font = "/Resources << /Font << /F 3 0 R >> >>"
        objects.append(f"<< /Type /Page /Parent 2 0 R {shape} {font} /Contents {len(objects) + 2} 0 R >>")
        drawn = (f"BT /F 10 Tf {x} {800 - y} Td <{bytes(map(codes.get, text)).hex()}> Tj ET" for x, y, text in page)
        objects.append(stream("0 1 -1 0 800 0 cm " * turned + "\n".join(drawn)))
    body = "".join(f"{number} 0 obj\n{one}\nendobj\n" for number, one in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer\n<< /Root 1 0 R >>\n%%EOF\n".encode()


def prose(seed, lines=20, x=90, top=100, leading=24):
    return [(x, top + leading * n, " ".join(random.Random(f"{seed} {n}").sample(WORDS, 5))) for n in range(lines)]


def words_of(*pages):
    return [word for page in pages for *_, text in page for word in text.split()]


def read(content, warnings=None):
    return read_upload("a.pdf", content, pytest.fail if warnings is None else warnings.append).text


@pytest.mark.parametrize("turned", [False, True])
@pytest.mark.parametrize("order", ["before", "after", "apart"])
@pytest.mark.parametrize(("edge", "step", "restarts"), [(70, 1, False), (70, 5, False), (420, 1, True)])
def test_line_numbers_go_and_numbers_in_the_text_stay(order, edge, step, restarts, turned):
    bodies, pages = [prose(0), prose(1), prose(2, lines=2)], []
    bodies[0][3] = (90, 172, "4 walls were counted in 2019 and 5")
    for page, body in enumerate(bodies):
        counts = [str(n + 1 + 20 * page * (not restarts)) for n in range(len(body))]
        numbers = [
            [(edge - ADVANCE * len(count), y, count)] * (int(count) % step == 0)
            for count, (_, y, _) in zip(counts, body, strict=True)
        ]
        rows = [[*n, line] if order == "before" else [line, *n] for n, line in zip(numbers, body, strict=True)]
        pages.append([one for row in ([body, *numbers] if order == "apart" else rows) for one in row])
    assert read(pdf(*pages, turned=turned)).split() == words_of(*bodies)


def table(first, rows, top=100, cells=("moss", "12.5", "damp")):
    return [
        (90 + 110 * column, top + 14 * row, cell)
        for row in range(rows)
        for column, cell in enumerate([str(first + row), *cells])
    ]


@pytest.mark.parametrize(
    "pages",
    [
        [table(1, 40)],
        [prose(0, 8) + table(1, 20, top=320)],
        [[(90, 86, "No. Statement"), *table(1, 30, cells=["the walls were damp on most days"])]],
        [prose(0), table(21, 30, cells=["the walls were damp on most days"])],
        [table(1, 30, cells=["the walls were damp on most days", " ", "37"])],
        [table(1, 45), table(46, 45), table(91, 45)],
        [[(90, 100, f"Table {n}"), *prose(n, top=150)] if n < 3 else prose(n) for n in range(1, 6)],
        [[*prose(0), (300, 750, "2019")]],
    ],
)
def test_the_numbers_of_tables_stay(pages):
    assert read(pdf(*pages)).split() == words_of(*pages)


@pytest.mark.parametrize("count", [1, 2, 9])
def test_running_heads_and_page_numbers_go(count):
    bodies = [prose(n) for n in range(count)]
    heads = [f"{347 + n} Journal of Walls 12" if n % 2 and count > 2 else f"Moss, page {n + 1}" for n in range(count)]
    pages = [[(300, 690, f"- {n + 1} -"), *body] + [(90, 50, heads[n])] * (count > 1) for n, body in enumerate(bodies)]
    assert read(pdf(*pages)).split() == words_of(*bodies)


def test_a_word_is_joined_across_a_page_and_its_head():
    one = [(90, 40, "Walls"), *prose(0), (90, 580, "and прибреж-"), (300, 760, "1")]
    other = [(90, 40, "Walls"), (90, 100, "ных 𝛼 meadows and lich-"), (90, 124, "ens"), (300, 760, "2")]
    assert read(pdf(one, other)).endswith("and прибрежных 𝛼 meadows and lichens")


@pytest.mark.parametrize(
    ("divided", "joined"),
    [
        ("estu\u2010\nary, tus\u00ad\nsocks, λιβά-\nδια, հո\u058a\nվիտ", "estuary, tussocks, λιβάδια, հովիտ"),
        ("विश्ववि-\nद्यालय, ANALY-\nSIS, un-\nbro-\nken", "विश्वविद्यालय, ANALYSIS, unbroken"),
        ("a co-op, the co-\nop, Anglo-\nSaxon", "a co-op, the co-op, Anglo-Saxon"),
        ("salt, marsh, salt-\nmarsh", "salt, marsh, salt-marsh"),
        ("salt, marsh, saltmarsh, salt-\nmarsh", "salt, marsh, saltmarsh, saltmarsh"),
        ("1990-\n1995, moss -\nand ferns", "1990-\n1995, moss -\nand ferns"),
        (
            "海岸の湿地では毎年春に野鳥の巣を数え\nている。\n参考文献\n山田",
            "海岸の湿地では毎年春に野鳥の巣を数えている。\n参考文献\n山田",
        ),
    ],
)
def test_divided_words(divided, joined):
    assert join_divided_words(divided) == joined


def test_accents_go_on_their_letters():
    drawn = [(90, 100, "caf´"), (108, 100, "e na¨"), (132, 100, "ıve"), (156, 97.5, "´"), (156, 100, "Ecole garc")]
    assert read(pdf([*drawn, (210, 100, "¸"), (216, 100, "on")])) == "café naïve École garçon"
    assert read(pdf([(90, 100, "pr´es `a cˆot´e")])) == "prés à côté"
    assert read(pdf([(90, 100, "John´s `a' l´eau x^a")])) == "John´s `a' l´eau x^a"


def test_a_word_that_runs_from_the_right():
    glyphs = [(90 + ADVANCE * n, 100, letter) for n, letter in enumerate("xyz")]
    content = pdf(glyphs).replace(b"/Length", b"/Unknown").replace(b"Tj", b"Tj EMC")
    for glyph, letter in zip("xyz", "בשע", strict=True):
        code = f"<{ord(glyph):x}> Tj".encode()
        content = content.replace(code, f"/Span << /ActualText <feff{ord(letter):04x}> >> BDC ".encode() + code)
    assert read(content) == "עשב"
    assert read(pdf([(90, 100, "בשע")])) == "עשב"


def test_a_symbol_that_its_font_calls_a_digit():
    content = pdf([(90, 100, "n"), (96, 100, "5"), (108, 100, "12 of 512")])
    wide = content.replace(b"96 700 Td <35> Tj", b"96 700 Td 200 Tz <35> Tj 100 Tz")
    assert read(wide.replace(b"/Length", b"/Unknown")) == "n 12 of 512"


def test_pages_without_text_are_named():
    warnings = []
    assert read(pdf(prose(0), [], [], prose(1), []), warnings).split() == words_of(prose(0), prose(1))
    assert [warning.split(" no text layer")[0] for warning in warnings] == ["a.pdf: pages 2-3, 5 have"]


def test_bytes_before_the_signature(tmp_path):
    content = pdf([(90, 100, "Damp walls")])
    (tmp_path / "a.pdf").write_bytes(b"Content-Type: application/pdf\r\n\r\n" + content)
    (tmp_path / "b.txt").write_bytes(b"\xef\xbb\xbf\r\n" + content)
    (tmp_path / "c.txt").write_text("It begins with %PDF-1.4")
    with zipfile.ZipFile(tmp_path / "d.zip", "w") as archive:
        archive.writestr("e.pdf", content)
    texts = docsim.read(tmp_path)["text"].to_pylist()
    assert texts == ["Damp walls", "Damp walls", "It begins with %PDF-1.4", "Damp walls"]


def test_a_locked_or_cut_file_is_refused():
    writer, file = pypdf.PdfWriter(), io.BytesIO()
    writer.add_blank_page(100, 100)
    writer.encrypt("secret", algorithm="RC4-128")
    writer.write(file)
    with pytest.raises(docsim.InputError, match="locked with a password"):
        read(file.getvalue())
    with pytest.raises(docsim.InputError, match="cut off"):
        read(pdf(prose(0), prose(1))[:-200])


def test_threads_read_at_once():
    bodies = [[prose(seed), prose(-seed)] for seed in range(1, 41)]
    with ThreadPoolExecutor(8) as pool:
        texts = list(pool.map(read, [pdf(*pages) for pages in bodies]))
    assert [text.split() for text in texts] == [words_of(*pages) for pages in bodies]


@needs_data
def test_published_articles_are_covered():
    files = list((DATA / "documents").glob("*.pdf"))
    assert min(docsim.compare(file.with_suffix(".body.txt"), file)["covered"] for file in files) >= 0.99
