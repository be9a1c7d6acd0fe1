"""Which of an input's columns hold which field of a record."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from functools import lru_cache

from docsim.errors import InputError, UsageError
from docsim.records import SCHEMA, TEXT_FIELDS
from docsim.settings import InputSettings, VectorInputSettings

# Best first, in lower case and without spaces or punctuation. A record takes the first that it has a value for.
_NAMES = {
    "id": "id docid documentid paperid articleid identifier",
    "key": "key citationkey recordnumber recnumber recordid refid covidence internalid pmid eid lensid",
    "title": """title articletitle documenttitle papertitle primarytitle itemtitle maintitle dctitle ti headline
        titleprimary dctermstitle titel titre titulo título titolo""",
    "abstract": """abstract abstractnote abstracttext ab dcdescriptionabstract dctermsabstract description dcdescription
        summary resumen resumo zusammenfassung""",
    "keywords": """keywords keyword authorkeywords authorskeywords indexkeywords keywordsplus keywordsdisplayname
        manualtags automatictags meshterms subjects subject dcsubject kw dctermssubject dcsubjectkeyword
        dcsubjectkeywords dcsubjectlcsh dcsubjectmesh dcsubjectother""",
    "text": "text fulltext body content contents",
    "authors": """authors author authornames authorfullnames authorshipsauthordisplayname creators creator
        dccontributorauthor dccreator au authorsprimary primaryauthors dctermscreator""",
    "year": """year publicationyear publishedyear pubyear py publicationdate datepublished date dcdateissued
        dctermsissued dcdate yr yearpublished dateofpublication pubdate""",
    "doi": """doi itemdoi doilink digitalobjectidentifier dcidentifierdoi dcidentifieruri dcidentifierother
        dcidentifier""",
    "journal": """journal journaltitle journalname sourcetitle publicationtitle journalbook containertitle publication
        primarylocationsourcedisplayname secondarytitle booktitle venue periodicalfull periodicalabbrev titlesecondary
        pubtitle dcrelationjournal dcsourcejournal dcidentifierjournal dccitationjournaltitle oairecitationtitle
        dcrelationispartof dctermsispartof""",
    "volume": "volume journalvolume bibliovolume vol oairecitationvolume dccitationvolume dcidentifiervolume",
    "pages": "pages page pagerange pagination dcformatpagerange",
    "first_page": """firstpage startpage pagestart bibliofirstpage artno articlenumber oairecitationstartpage
        dccitationspage dcidentifierspage""",
    "last_page": """lastpage endpage pageend bibliolastpage otherpages oairecitationendpage dccitationepage
        dcidentifierepage""",
    "language": "language lang languageoforiginaldocument articlelanguage dclanguageiso dclanguage dctermslanguage",
    "issue": "issue issuenumber journalissue biblioissue number oairecitationissue dccitationissue dcidentifierissue",
    "type": "documenttype publicationtype itemtype referencetype type doctypes doctype dctype dctermstype",
}
_FIELD_NAMES = {field: names.split() for field, names in _NAMES.items()}
FURTHER = "column:"  # In front of a column's name, it makes a field that is read from that column.
_PARTS = {"id": ("id", "key"), "pages": ("pages", "first_page", "last_page")}

# Elsewhere "Source" is the database that was searched, and "Citation" is free text. So these serve a field that has no
# other column, and only beside a column that marks the exporter: PubMed, EBSCO, Cochrane or OpenAlex's site.
_PUBMED = {"journalbook"}
_EBSCO = {"longdbname", "shortdbname", "plink"}
_EXPORTERS_NAMES = {
    "journal": ("source", {*_EBSCO, "centralid", "cochranereviewid", "workid", "citationcount", "volume"}),
    "authors": ("contributors", {*_EBSCO, "doctypes"}),
    **dict.fromkeys(["volume", "issue", "pages"], ("citation", _PUBMED)),
}

_DSPACE = re.compile(r"(?P<field>(?:dc|dcterms|oaire)(?:\.\w+){1,2})(?:\[(?P<language>[^\]]*)\])?", re.IGNORECASE)
_LIKE = {"title": re.compile("(?<!sub)(?<!en)title"), "abstract": re.compile("abstract(?!ion|or|ed|ive)")}
# The title of something else, or something else about the title.
_UNLIKE = re.compile(
    "source|journal|series|conference|container|periodical|short|abbrev|job|section|^(has|is|with|n)(title|abstract)"
    "|(id|url|len|length|count|score|words|tokens|language|lang|embedding|decision|screening)$"
)


def dspace_field(name: str) -> re.Match[str] | None:
    """The parts of a name such as `dc.title[en_US]`."""
    return _DSPACE.fullmatch(name)


TEXT_OPTIONS = "`title_column`, `abstract_column` or `text_column`"
_TEXT_NAMES = {name for field in TEXT_FIELDS for name in _FIELD_NAMES[field]}


def is_pubmed(names: Sequence[str]) -> bool:
    return not _PUBMED.isdisjoint(map(_plain, names))


@lru_cache(maxsize=4096)
def _plain(name: str) -> str:
    parts = dspace_field(name)
    return re.sub(r"[\W_]", "", (parts["field"] if parts else name).casefold())


def field_known_as(name: str) -> str | None:
    """The field of a record that a column of this name would give."""
    return next((field for field in SCHEMA.names if _plain(name) in (field, *_FIELD_NAMES[field])), None)


def _preference(name: str) -> tuple[bool, bool, str]:
    """Highest for the best of a field's languages. One order for all fields keeps a record in one language."""
    language = ((parts := dspace_field(name)) and parts["language"]) or ""
    return language.lower().startswith("en"), not language, name


def vectors_column(settings: InputSettings) -> str | None:
    return settings.vectors_column if isinstance(settings, VectorInputSettings) else None


def chosen_columns(settings: InputSettings) -> dict[str, Sequence[str]]:
    """The columns that the user named, by field. Only the text can have several."""
    named = {field: getattr(settings, f"{field}_column") for field in ("id", *TEXT_FIELDS)}
    named["vector"] = vectors_column(settings)
    return {field: [name] if isinstance(name, str) else name for field, name in named.items() if name is not None}


def named_among(names: Sequence[str], chosen: str) -> list[str]:
    """The column of this name, or else those that have it in another letter case."""
    return [chosen] if chosen in names else [name for name in names if name.casefold() == chosen.casefold()]


def fields_to_read(settings: InputSettings, further: Collection[str] = ()) -> list[str]:
    """The id, the text fields and `further`. The vector comes last, and unasked if the settings name its column."""
    chosen = {field: set(map(str.casefold, names)) for field, names in chosen_columns(settings).items()}
    for field in TEXT_FIELDS:
        if field in chosen and chosen[field] & chosen.get("vector", set()):
            raise UsageError(f"`vectors_column` and `{field}_column` name the same column. It can be only one of them.")
    fields = [field for field in dict.fromkeys(["id", *TEXT_FIELDS, *further]) if field != "vector"]
    known = (field_known_as(field.removeprefix(FURTHER)) for field in fields if field.startswith(FURTHER))
    fields += [field for field in dict.fromkeys(known) if field and field not in fields]  # Each stands in for one.
    return fields + ["vector"] * ("vector" in chosen or "vector" in further)


def find_columns(
    names: Sequence[str], settings: InputSettings, fields: Collection[str] = _NAMES
) -> dict[str, list[str]]:
    """The columns for each of `fields`, best first. A column that the user named serves that field alone.

    The id may come with a `key`, an exporter's record number, and the pages with a `first_page` and a `last_page`.
    """
    found: dict[str, list[str]] = {}
    for field, chosen in chosen_columns(settings).items():
        if matches := [name for one in chosen for name in named_among(names, one)]:
            found[field] = matches
    taken = {name for field, matches in found.items() if field != "id" for name in matches}
    by_plain_name: dict[str, list[str]] = {}
    for name in names:
        if name not in taken:
            by_plain_name.setdefault(_plain(name), []).append(name)
    if by_plain_name.keys() & {"dcdescriptionabstract", "dctermsabstract"}:
        by_plain_name.pop("dcdescription", None)  # It then holds notes, such as the degree that a thesis was for.
    for field in (part for whole in fields for part in _PARTS.get(whole, [whole])):
        known = [plain for plain in _FIELD_NAMES.get(field, ()) if plain in by_plain_name]
        if not known and field in _EXPORTERS_NAMES:
            plain, marks = _EXPORTERS_NAMES[field]
            known = [plain] if plain in by_plain_name and by_plain_name.keys() & marks else []
        matches = [name for plain in known for name in sorted(by_plain_name[plain], key=_preference, reverse=True)]
        if matches and not (field == "key" and "id" in found):
            found.setdefault(field, matches)
    return found | further_columns(names, fields)


def further_columns(names: Sequence[str], fields: Collection[str]) -> dict[str, list[str]]:
    """For the further ones among `fields`: the column of that name, and then those that have it in another case."""
    found = {}
    for field in (field for field in fields if field.startswith(FURTHER)):
        wanted = field.removeprefix(FURTHER)
        if matches := [name for name in names if name.strip().casefold() == wanted.casefold()]:
            found[field] = sorted(matches, key=wanted.__ne__)
    return found


def overlooked_columns(names: Sequence[str], settings: InputSettings) -> dict[str, str]:
    """For the title and the abstract, if no column gives it, one that is not used though its name suggests it."""
    found = find_columns(names, settings)
    used = {name for matches in found.values() for name in matches}
    overlooked: dict[str, str] = {}
    for field, like in _LIKE.items():
        # A description stands in for an abstract only for want of one.
        is_given = any(_plain(name) not in ("description", "dcdescription") for name in found.get(field, ()))
        if not is_given and field not in chosen_columns(settings):
            for name in names:
                if name not in used and like.search(_plain(name)) and not _UNLIKE.search(_plain(name)):
                    overlooked.setdefault(field, name)
    return overlooked


def header_strength(names: Sequence[str], settings: InputSettings) -> int:
    """How many fields a row would name if it were the header; 0 when none of them holds text."""
    if not chosen_columns(settings) and _TEXT_NAMES.isdisjoint(_plain(name) for name in names if len(name) < 100):
        return 0  # At once, since this is asked of each early line of every text file.
    found = find_columns(names, settings)
    return len(found) if found.keys() & TEXT_FIELDS else 0


def check_header(names: Sequence[str], settings: InputSettings, fields: Collection[str], source_name: str) -> list[str]:
    """Return the columns in use. Raise InputError when none holds text, or a name in use stands twice."""
    found = find_columns(names, settings, fields)
    if not found.keys() & TEXT_FIELDS:
        wanted = [repr(name) for field in TEXT_FIELDS for name in chosen_columns(settings).get(field, ())]
        raise InputError(
            f"{source_name}: no text column ({', '.join(wanted or TEXT_FIELDS)}) among {list_names(names)}. "
            f"Name the right one with {TEXT_OPTIONS}, or leave this input out."
        )
    used = list(dict.fromkeys(name for matches in found.values() for name in matches))
    for name, count in Counter(names).items():
        if count > 1 and name in used:
            raise InputError(f"{source_name}: {count} columns are named {name!r}. Rename all but one.")
    # A reader that takes only these columns must keep what tells their meaning.
    for field, (plain, marks) in _EXPORTERS_NAMES.items():
        if plain in map(_plain, found.get(field, ())):
            used += [name for name in names if _plain(name) in marks and name not in used]
    return used


def list_names(names: Sequence[str]) -> str:
    """Column names for a message."""
    shown = ", ".join(repr(name[:40]) for name in names[:20])
    return f"its columns: {shown or 'none'}{', ...' if len(names) > 20 else ''}"
