"""Reference lists. The samples are model-written, and cite nothing that exists."""

import re
import textwrap

import pytest

import docsim
from docsim.text.bibliography import MAY_HOLD_LIST, find_bibliographies
from tests.conftest import DATA, needs_data

BODY = (
    "The harbour silted up within ten years (Ash, 2019), and the boats that were left went north to look for herring."
)
STYLES = {
    "apa": "Ash, J. K., & van Elm, P. (2019). Silt in small harbours of the north. Coastal Studies, 12(3), 45–67.",
    "apa body": "Harbour Trust of Orkney. (n.d.). Why the tide is late. https://example.org/tide",
    "mla": 'Ash, Jane, and Paul Elm. "Silt in Small Harbours." Coastal Studies, vol. 12, no. 3, 2019, pp. 45-67.',
    "mla book": "Ash, Jane. The Silt That We Have Made. Tern Books, 2019.",
    "chicago": "Ash, Jane K. 2019. Silt in Small Harbours of the North Atlantic. Leeds: Tern.",
    "harvard": "Ash, J. and Elm, P. (2019) ‘Silt in small harbours’, Coastal Studies, 12(3), pp. 45–67.",
    "vancouver": "{n}. Ash JK, Elm P. Silt in small harbours of the north. Coast Stud. 2019;12(3):45-67.",
    "ieee": "[{n}] J. K. Ash and P. Elm, “Silt in small harbours,” in Proc. Coastal Conf., 2019, pp. 45–67.",
    "nature": "{n}. Ash, J. K. et al. Silt in small harbours of the north. Coast. Stud. 12, 45–67 (2019).",
    "acl": "Jane Ash and Paul Elm. 2019. Silt in small harbours of the north. In Proceedings of the Coastal Meeting.",
    "physics": "[{n}] J. K. Ash and P. Elm, Coast. Rev. B 12, 4567 (2019).",
    "abnt": "ASH, Jane. O assoreamento dos pequenos portos do norte. São Paulo: Gaivota, 2019.",
    "gost": "{n}. Ясенев И. К. Заиление малых гаваней // Вестник побережья. 2019. № 3. С. 45–67.",
    "chinese": "[{n}] 王明, 李华. 北方小型港口的淤积问题及其治理[J]. 海岸研究, 2019, 12(3): 45-67.",
    "markdown": "- Ash, J. (2019). *Silt in small harbours of the north*. Tern Press.",
}
AFTER = [
    BODY,
    f"A Further soundings\n{BODY}",
    f"Table 1. Depths\nAsh 2019\n{BODY}",
    "Ash and Elm (2019) showed that the channel was dredged twice, in 1950 and in 1962.",
    f"1. The soundings were taken in 2019, and they are listed below.\n2. {BODY}",
    "Les sondages ont été faits en 2019 par les pêcheurs du village, puis recopiés à la main dans un registre.",
    "Soundings came from the eastern channel during spring tides, using a weighted line marked in fathoms.",
]


def listed(style, width=1000):
    return "".join(textwrap.fill(STYLES[style].format(n=n), width) + "\n" for n in range(1, 5))


def found(text):
    spans = find_bibliographies(text)
    assert not spans or re.search(MAY_HOLD_LIST, text)
    return [text[start:end] for start, end in spans]


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("width", [48, 80, 1000])
def test_the_list_and_nothing_after_it(style, width):
    references = "References\n" + listed(style, width)
    for after in AFTER:
        wrapped = "\n".join(textwrap.fill(line, width) for line in after.split("\n"))
        assert found(f"{BODY}\n{references}{wrapped}") == [references], after


@pytest.mark.parametrize("style", ["apa", "vancouver", "ieee", "mla"])
def test_a_list_needs_no_heading(style):
    assert found(f"{BODY}\n{listed(style)}{BODY}") == [listed(style)]


@pytest.mark.parametrize(
    "text",
    [
        f"{BODY}\nStudy\nReferences\nMarsh survey\nJones 2001\nDiscussion\n{BODY}",
        f"{BODY}\nStudy\nReferences\n{BODY}",
        f"Contents\nIntroduction\nReferences\nAppendix\nIntroduction\n{BODY}",
        f"Contents\n5 Results 40\nReferences\n45\n{BODY}\n{BODY}",
        f"{BODY}\nReferences\n{BODY}\n{BODY}",
        "Kirkwall, Orkney, June 30, 1912: 28 boats lost\n" * 4,
        f"{BODY}\nLiterature\n{AFTER[3]}\n{AFTER[3]}\n{AFTER[3]}",
    ],
)
def test_what_is_no_list(text):
    assert found(text) == []


def test_each_chapter_has_its_list():
    lists = ["References\n" + listed("apa"), "2.6 Bibliography\n" + listed("ieee", 60)]
    assert found("".join(f"Chapter {n}\n{BODY}\n{one}" for n, one in enumerate(lists, 1))) == lists


def test_a_figure_within_a_list_still_counts():
    assert found(f"References\n{listed('apa')}Figure 2. {BODY}\n{listed('apa')}") == [
        "References\n" + listed("apa"),
        listed("apa"),
    ]


def test_a_text_without_line_breaks():
    references = "References " + listed("ieee").replace("\n", " ")
    assert found(f"{BODY} {references}") == [references]


@needs_data
def test_real_articles():
    for path in sorted((DATA / "documents").glob("*.pdf")):
        [references] = found(docsim.read(path)["text"][0].as_py())
        assert len(references) > 3000
        assert not re.search("Author contributions|Conflict of Interest|Submit your|licensee", references)
