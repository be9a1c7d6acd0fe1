"""The kinds of work, under the names that RIS, BibTeX and the sources have for them."""

import re
from typing import NamedTuple


class ItemType(NamedTuple):
    ris: str
    bibtex: str
    label: str  # Written beside the type, in a format that has no type of its own for this kind.
    names: str  # In lower case, without spaces or punctuation. The first kind to have a RIS type has that name too.


ARTICLE = ItemType(
    "JOUR",
    "article",
    "",
    """article journalarticle journalarticles articlejournal journal j jfull ejour inpr abst electronicarticle
    journalelectronic researcharticle contributiontojournal academicjournal""",
)
CHAPTER = ItemType(
    "CHAP", "incollection", "", "chapter bookchapter booksection bookpart partofbook echap incollection inbook"
)
PAPER = ItemType(
    "CONF",
    "inproceedings",
    "",
    """cpaper inproceedings conference conferencepaper conferencepapers paperconference proceedingspaper
    proceedingsarticle conferenceproceedings conferenceproceeding conferenceproceedingsarticle conferenceobject
    conferencecontribution conferenceitem speechesmeetingpapers""",
)
BOOK = ItemType("BOOK", "book", "", "books bookwhole wholebook monograph ebook electronicbook referencebook mvbook")
THESIS = ItemType("THES", "phdthesis", "", "thesis dissertation phdthesis doctoralthesis dissertationthesis")
GENERIC = ItemType("GEN", "misc", "", "generic misc other document otherresearchproduct")
PROCEEDINGS = ItemType("BOOK", "proceedings", "Proceedings", "proceedings mvproceedings")
MASTERS = ItemType("THES", "mastersthesis", "Master's thesis", "mastersthesis masterthesis mathesis")
MANUSCRIPT = ItemType("UNPB", "unpublished", "", "unpublished unpublishedwork unpublishedmaterial manuscript manscpt")
PREPRINT = ItemType("UNPB", "misc", "Preprint", "preprint postedcontent")
REPORT = ItemType(
    "RPRT", "techreport", "", "report techreport technicalreport researchreport workingpaper govdoc manual"
)
_TYPES = [
    *(ARTICLE, CHAPTER, PAPER, BOOK, THESIS, GENERIC, PROCEEDINGS, MASTERS, MANUSCRIPT, PREPRINT, REPORT),
    ItemType("EDBOOK", "book", "Edited book", "editedbook bookedited mvcollection editedvolume"),
    ItemType("MGZN", "article", "Magazine article", "magazinearticle articlemagazine"),
    ItemType("NEWS", "article", "Newspaper article", "newspaperarticle articlenewspaper"),
    ItemType("ENCYC", "incollection", "Encyclopedia article", "entryencyclopedia referenceentry inreference"),
    ItemType("DICT", "incollection", "Dictionary entry", "entrydictionary dictionary"),
    ItemType("SER", "misc", "Serial", "bookseries periodical"),
    ItemType("PAMP", "booklet", "", "booklet pamphlet"),
    ItemType("DATA", "misc", "Dataset", "dataset database dbase aggr researchdata"),
    ItemType("COMP", "misc", "Software", "computerprogram softwaresourcecode computationalnotebook"),
    ItemType("ELEC", "misc", "Web page", "web website online electronic www"),
    ItemType("BLOG", "misc", "Blog post", "postweblog blogposting"),
    ItemType("PAT", "misc", "Patent", ""),
    ItemType("STAND", "misc", "Standard", ""),
    ItemType("SLIDE", "misc", "Presentation", "speech lecture poster slides"),
    ItemType("VIDEO", "misc", "Video", "videorecording audiovisual audiovisualmaterial advs movingimage"),
    ItemType("MPCT", "misc", "Film", "motionpicture movie filmorbroadcast broadcast tvbroadcast"),
    ItemType("SOUND", "misc", "Sound recording", "audio audiorecording song podcast radiobroadcast"),
    ItemType("MUSIC", "misc", "Musical score", "musicscore"),
    ItemType("ART", "misc", "Artwork", "graphic"),
    ItemType("FIGURE", "misc", "Figure", "image stillimage chart"),
    ItemType("MAP", "misc", "Map", ""),
    ItemType("CASE", "misc", "Legal case", "jurisdiction courtdecisions"),
    ItemType("BILL", "misc", "Bill", "bills"),
    ItemType("STAT", "misc", "Statute", "statutes legislation laws"),
    ItemType("HEAR", "misc", "Hearing", ""),
    ItemType("GRANT", "misc", "Grant", ""),
    ItemType("PCOMM", "misc", "Personal communication", "email interview icomm"),
]
# A source may give a broad type and then a narrower one, as in Web of Science's "Article; Book Chapter".
_NARROWER = {(ARTICLE, CHAPTER), (THESIS, MASTERS), (MANUSCRIPT, PREPRINT), (BOOK, PROCEEDINGS)}
# What is printed in journals. These say more than "article" does, so they are written beside the type.
_GENRE = re.compile(r"(?i)article|review|editorial|letter|erratum|abstract|study|trial|comment|note|publication")


def _plain(name: str) -> str:
    """Of a URI such as info:eu-repo/semantics/bookPart, the last step."""
    return re.sub(r"^(?:info:|https?:).*/|[\W_]", "", name.lower())


_BY_NAME = {
    _plain(name): kind for kind in reversed(_TYPES) for name in (kind.ris, kind.label, *kind.names.split()) if name
}


def item_type(written: str | None, *, has_journal: bool) -> tuple[ItemType, list[str]]:
    """The kind of work that a record's `type` names, and the parts of that which say something else."""
    parts = list(dict.fromkeys(filter(None, map(str.strip, re.split(r"[;|\n]", written or "")))))
    named = {part: kind for part in parts if (kind := _named(part))}
    kinds = [kind for kind in named.values() if kind is not GENERIC]
    if "journalarticle" in map(_plain, parts):  # MEDLINE lists it among others, in no order.
        kind = ARTICLE
    elif kinds:
        more_exact = (other for other in kinds if (kinds[0], other) in _NARROWER or _is_variety(other, kinds[0]))
        kind = next(more_exact, kinds[0])
    else:
        kind = ARTICLE if not named and (has_journal or not parts or _GENRE.search(written or "")) else GENERIC
    implied = (kind, GENERIC, *(broad for broad, narrow in _NARROWER if narrow is kind), _BY_NAME[kind.bibtex])
    return kind, [part for part in parts if _BY_NAME.get(_plain(part)) not in implied]


def _named(part: str) -> ItemType | None:
    if re.search(r"(?i)\bthes[ie]s\b|dissertation", part) and _plain(part) not in _BY_NAME:
        return MASTERS if "master" in part.lower() else THESIS
    return _BY_NAME.get(_plain(part))


def _is_variety(kind: ItemType, broad: ItemType) -> bool:
    """Whether BibTeX has only the broad type for this kind, as `article` for a newspaper's."""
    return bool(kind.label) and not broad.label and kind.bibtex == broad.bibtex
