"""Which of an input's columns hold which field of a record."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from functools import lru_cache

from docsim.errors import InputError
from docsim.records import TEXT_FIELDS
from docsim.settings import InputSettings

# Best first, in lower case and without spaces or punctuation. A record takes the first that it has a value for.
_NAMES = {
    "id": "id docid documentid paperid articleid identifier",
    "key": "key citationkey recordnumber recnumber recordid refid covidence internalid pmid eid lensid",
    "title": "title articletitle documenttitle papertitle primarytitle itemtitle maintitle dctitle ti headline",
    "abstract": "abstract abstractnote abstracttext ab description dcdescription summary",
    "keywords": """keywords keyword authorkeywords authorskeywords indexkeywords keywordsplus keywordsdisplayname
        manualtags automatictags meshterms subjects subject dcsubject kw""",
    "text": "text fulltext body content contents",
    "authors": "authors author authornames authorfullnames authorshipsauthordisplayname creators creator dccreator au",
    "year": "year publicationyear publishedyear pubyear py publicationdate datepublished date",
    "doi": "doi itemdoi doilink",
    "journal": """journal journaltitle journalname sourcetitle publicationtitle journalbook containertitle publication
        primarylocationsourcedisplayname secondarytitle booktitle venue""",
    "volume": "volume journalvolume bibliovolume vol",
    "pages": "pages page pagerange pagination",
    "first_page": "firstpage startpage pagestart bibliofirstpage artno articlenumber",
    "last_page": "lastpage endpage pageend bibliolastpage",
    "language": "language lang languageoforiginaldocument articlelanguage",
    "issue": "issue issuenumber journalissue biblioissue number",
    "type": "documenttype publicationtype itemtype referencetype type",
}
_FIELD_NAMES = {field: names.split() for field, names in _NAMES.items()}
_PARTS = {"id": ("id", "key"), "pages": ("pages", "first_page", "last_page")}


@lru_cache(maxsize=4096)
def _plain(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold())


def chosen_columns(settings: InputSettings) -> dict[str, str]:
    """The columns that the user named, by field."""
    named = {field: getattr(settings, f"{field}_column") for field in ("id", *TEXT_FIELDS)}
    return {field: name for field, name in named.items() if name is not None}


def find_columns(
    names: Sequence[str], settings: InputSettings, fields: Collection[str] = _NAMES
) -> dict[str, list[str]]:
    """The columns for each of `fields`, best first. A column that the user named serves that field alone.

    The id may come with a `key`, an exporter's record number, and the pages with a `first_page` and a `last_page`.
    """
    found: dict[str, list[str]] = {}
    for field, chosen in chosen_columns(settings).items():
        matches = [chosen] if chosen in names else [name for name in names if name.casefold() == chosen.casefold()]
        if matches:
            found[field] = matches
    taken = {name for field, matches in found.items() if field != "id" for name in matches}
    by_plain_name: dict[str, list[str]] = {}
    for name in names:
        if name not in taken:
            by_plain_name.setdefault(_plain(name), []).append(name)
    for field in (part for whole in fields for part in _PARTS.get(whole, [whole])):
        matches = [name for plain in _FIELD_NAMES[field] for name in sorted(by_plain_name.get(plain, ()), reverse=True)]
        if matches and not (field == "key" and "id" in found):
            found.setdefault(field, matches)
    return found


def header_strength(names: Sequence[str], settings: InputSettings) -> int:
    """How many fields a row would name if it were the header; 0 when none of them holds text."""
    found = find_columns(names, settings)
    return len(found) if found.keys() & TEXT_FIELDS else 0


def check_header(names: Sequence[str], settings: InputSettings, fields: Collection[str], source_name: str) -> list[str]:
    """Return the columns in use. Raise InputError when none holds text, or a name in use stands twice."""
    found = find_columns(names, settings, fields)
    if not found.keys() & TEXT_FIELDS:
        wanted = [repr(name) for field, name in chosen_columns(settings).items() if field != "id"]
        raise InputError(
            f"{source_name}: no text column ({', '.join(wanted or TEXT_FIELDS)}) among {list_names(names)}. "
            "Name the right one with `title_column`, `abstract_column` or `text_column`."
        )
    used = list(dict.fromkeys(name for matches in found.values() for name in matches))
    for name, count in Counter(names).items():
        if count > 1 and name in used:
            raise InputError(f"{source_name}: {count} columns are named {name!r}. Rename all but one.")
    return used


def list_names(names: Sequence[str]) -> str:
    """Column names for a message."""
    shown = ", ".join(repr(name[:40]) for name in names[:20])
    return f"its columns: {shown or 'none'}{', ...' if len(names) > 20 else ''}"
