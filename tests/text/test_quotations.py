"""Quotations and block quotes. The samples are model-written."""

import re
import textwrap

import pytest

from docsim.text.quotations import MAY_QUOTE, find_quotations

SAID = "the tide keeps no appointments"
LONG = "The harbour silted up within ten years, and the boats that were left went north to look for herring."
OWN = "Our own reading of the ledgers is another, and it rests on the tolls that were paid at the bridge."


def quoted(text):
    found = find_quotations(text)
    assert not found or re.search(MAY_QUOTE, text)
    return [text[start:end].strip() for start, end in found]


@pytest.mark.parametrize(
    "form",
    ['"{}"', "“{}”", "„{}“", "„{}”", "”{}”", "«{}»", "« {} »", "»{}«", "‹{}›", "「{}」", "『{}』", "'{}'", "‘{}’",
     "‚{}‘", "``{}''", "`{}'", '“{}"', '"{},"', "‘{}.’",
     '"...{}"', '"[T]{} in 1953"', "‘{}, and it's the sailors' loss’"],
)  # fmt: skip
def test_marks(form):
    quote = form.format(SAID)
    assert max(quoted(f"She wrote {quote} (p. 4), and left."), key=len) == quote
    assert set(quoted(f"{quote} and then not this part, but {quote}")) <= {quote, f"‘{SAID}, and it's the sailors'"}


def test_unspaced_text():
    assert quoted("他说：“潮水从不守约，船也不等人。”然后走了，又说「港口已经淤塞了很久」。") == [
        "“潮水从不守约，船也不等人。”",
        "「港口已经淤塞了很久」",
    ]


@pytest.mark.parametrize(
    "text",
    [
        "It's the students' view that the teachers' pay isn't what it was in the '90s, nor the nurses' either.",
        "The 5' end and the 3' end of a 6\" by 4\" plate, at 51°30'N, with f'(x) and f''(x) and x' too.",
        "L'eau de l’étang qu'on n'a pas vue, rock 'n' roll, 'tis the sailors' song.",
        'A so-called "tide" and a "spring tide" are terms.',
        '<a href="x" title="one two three four">A link</a>',
        f'He said "{LONG} {OWN}',
        f"He said '{LONG} {OWN} It was the sailors' loss.",
        f'He said "{LONG}\n\n{OWN}\n\n{OWN} {OWN} A 6" nail held it.',
        f"The difference was small, with p\n> 0.05 in each of the six harbours.\n{OWN}",
        textwrap.fill(f"{LONG} {OWN} " * 3, 60),
        "The silting of the harbour in ten years\n\n" + textwrap.indent(f"{LONG}\n\n{OWN}\n\n{LONG}", "    "),
        "\n".join(textwrap.fill(f"{LONG} {OWN}", 60, initial_indent="    ") for _ in range(3)),
        f"{OWN}\n\n" + f"\t{LONG} {OWN}\n\n" * 3,
        f"We saw:\n\n  - {LONG}\n  - {LONG}\n\n{OWN} {OWN} {OWN}",
        f"1. {LONG}\n   {LONG}\n   {LONG}\n\n{OWN} {OWN} {OWN}",
    ],
)
def test_what_is_no_quotation(text):
    assert quoted(text) == []


def test_an_unclosed_mark_does_not_turn_the_rest_inside_out():
    assert quoted(f'He said "{LONG} {OWN} She said "{SAID}" and {OWN} Then "{SAID}".') == [f'"{SAID}"'] * 2
    assert quoted(f'He said "{LONG} {OWN} {OWN} {OWN}\n\n"{SAID}" is a saying.') == [f'"{SAID}"']


@pytest.mark.parametrize("again", ["“", ""])
@pytest.mark.parametrize("gap", ["\n", "\n\n", "\r\n\r\n"])
def test_several_paragraphs(again, gap):
    quote = "“" + f"{gap}{again}".join([f"{LONG} {LONG}"] * 3) + "”"
    assert quoted(f"{OWN} He wrote:{gap}{quote} (Ash 4){gap}{OWN}") == [quote]


@pytest.mark.parametrize(
    "quote",
    [
        f"> {LONG}\n>\n> {LONG}",
        "> The harbour silted up within\nten years.",
        f"    {LONG}",
        textwrap.indent(textwrap.fill(LONG * 4, 60), "\t"),
        f"<blockquote><p>{LONG}</p></blockquote>",
        rf"\begin{{quote}}{LONG}\end{{quote}}",
    ],
)
def test_block_quotes(quote):
    assert quoted(f"{OWN} He wrote:\n\n{quote}\n\n{OWN}") == [quote.strip()]
