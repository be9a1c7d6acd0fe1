"""Markup in a title or an abstract."""

import random
import re

import pytest

from docsim.html.typesetting import as_html, as_plain, by_character


@pytest.mark.parametrize(
    ("written", "html"),
    [
        ("<I>E. coli</I> and CO<inf>2</inf>", "<i>E. coli</i> and CO<sub>2</sub>"),
        ("<jats:title>Apoe<jats:sup>-/-</jats:sup> <scp>DNA</scp></jats:title>", "Apoe<sup>-/-</sup> DNA"),
        ("&lt;i&gt;Apis&lt;/i&gt; &amp;amp; W&#252;rm", "<i>Apis</i> &amp; Würm"),
        ("<mml:math><mml:mi>CO</mml:mi><mml:mn>2</mml:mn></mml:math> uptake", "CO2 uptake"),
        ("Cut off in <i>Dros", "Cut off in <i>Dros</i>"),
        ("a</i> <i>b<sub>c</i>d</sub>", "a <i>b<sub>c</sub></i>d"),
        ('<i onclick="go()">a</i><img src=x onerror=go()><script>go()</script>', "<i>a</i>"),
        (r"Schr\"{o}dinger and Poincar\'e on $\mathbb{R}^{n}$", "Schrödinger and Poincaré on ℝ<sup>n</sup>"),
        (r"$p$-adic \emph{and} $\R^3$ at {ECIS}, 5\%", "p-adic and R<sup>3</sup> at ECIS, 5%"),
        (r"$a<b_1$", "a&lt;b<sub>1</sub>"),
    ],
)
def test_markup_is_typeset(written, html):
    assert as_html(written) == html
    assert "".join(by_character(written)) == as_plain(written)


@pytest.mark.parametrize(
    "text",
    [
        "p < 0.05 and a<b and c>d",
        "vector<int>, Set<A> and the <table> element",
        "R&D, Q&A; AT&T",
        "From $5 to $10, A$AP and Ke$ha, US$ 165",
        r"C:\Users\name, snake_case, a^b and {0,1}",
    ],
)
def test_text_that_only_looks_like_markup_stays(text):
    assert as_plain(text) == text


def test_only_our_own_elements_come_out_and_all_are_closed():
    chance = random.Random(0)
    parts = [
        *r"""<i> </i> <sub> </sup> < > &lt; & $ ^ _ { } \ \frac \unicode{x3c} b " <a x=1>""".split(),
        " ",
        "\ufdd1",
    ]
    for _ in range(1500):
        html, count = str(as_html("".join(chance.choices(parts, k=8)))), 1
        while count:
            html, count = re.subn(r"<(i|sub|sup)>[^<>]*</\1>", "", html)
        assert not {*'<>"'} & {*html}
