"""What the page's forms send. A file comes as its name and its bytes, and no value ever names a file of the server."""

import base64
import binascii
import re
from itertools import chain
from typing import Annotated
from urllib.parse import parse_qsl

from fastapi import Depends, Request
from starlette.datastructures import ImmutableMultiDict

from docsim.errors import UsageError, Warn
from docsim.index.recommend.items import Item, items_of_lines, items_of_upload, limited
from docsim.reading.queries import read_upload
from docsim.records import Query
from docsim.web import models

Fields = ImmutableMultiDict[str, str]
_EXPORT = re.compile(r"^[ \t]*(?:@\w+ ?[{(]|TY {1,2}- |PMID- |%0 )", re.MULTILINE)  # BibTeX, RIS, MEDLINE or EndNote.


async def read_form(request: Request) -> Fields:
    """Not as multipart, which would put a large manuscript in a temporary file."""
    body = (await request.body()).decode(errors="replace")
    try:
        return Fields(parse_qsl(body, keep_blank_values=True, max_num_fields=60 + 2 * models.MAX_IGNORED))
    except ValueError:
        raise UsageError(f"The form has too many fields. It takes {models.MAX_IGNORED} files.") from None


Form = Annotated[Fields, Depends(read_form)]


def document(form: Fields, box: str, chooser: str, name: str, warn: Warn) -> Query | None:
    """The file that was chosen, or else what is in the box, under this name."""
    files, text = _files(form, chooser, warn), form.get(box, "")
    return files[0] if files else _within_limit(Query.of(text, name)) if text.strip() else None


def ignored(form: Fields, warn: Warn) -> list[Query]:
    pasted = [Query.of(text) for text in form.getlist("ignore") if text.strip()]
    return within_total(pasted + _files(form, "ignore_file", warn))


def within_total(ignored: list[Query]) -> list[Query]:
    if sum(len(query.text) for query in ignored) > models.MAX_TEXT:
        raise UsageError(
            f"The texts to ignore may have {models.MAX_TEXT:,} characters in all. For more, use the docsim command."
        )
    return ignored


def excluded(form: Fields) -> list[str]:
    """The ids in the box, and those of the button that was pressed."""
    return [id for lines in form.getlist("exclude") for line in lines.splitlines() if (id := line.strip())]


def reading_list(form: Fields, box: str, warn: Warn) -> list[Item]:
    """What is in the box, and in each of its files."""
    files = (items_of_upload(name, content, warn) for name, content in _uploads(form, f"{box}_file"))
    return limited(chain(pasted_items(form.get(box, ""), warn), chain.from_iterable(files)))


def pasted_items(text: str, warn: Warn) -> list[Item]:
    if len(text) > models.MAX_TEXT:
        raise UsageError(f"A pasted list may have {models.MAX_TEXT:,} characters. Give a longer one as a file.")
    is_export = _EXPORT.search(text)
    return (
        items_of_upload("The pasted list", text.encode(errors="replace"), warn) if is_export else items_of_lines(text)
    )


def _uploads(form: Fields, chooser: str) -> list[tuple[str, bytes]]:
    try:
        contents = map(base64.urlsafe_b64decode, form.getlist(chooser))
        return list(zip((name[:200] for name in form.getlist(f"{chooser}_name")), contents, strict=True))
    except (binascii.Error, ValueError):
        raise UsageError("The file did not arrive whole. Choose it again.") from None


def _files(form: Fields, chooser: str, warn: Warn) -> list[Query]:
    queries = [read_upload(name, content, warn) for name, content in _uploads(form, chooser)]
    for query in queries:
        if not query.text.strip():
            raise UsageError(f"{query.id} has no text.")
    return list(map(_within_limit, queries))


def _within_limit(query: Query) -> Query:
    if len(query.text) > models.MAX_TEXT:
        raise UsageError(f"A text may have {models.MAX_TEXT:,} characters here. For more, use the docsim command.")
    return query
