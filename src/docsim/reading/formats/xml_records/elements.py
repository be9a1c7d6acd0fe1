"""Picks text out of an element, by XPath."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cache
from typing import Any, TypeAlias

Element: TypeAlias = Any  # lxml's, which gives no types.
Row: TypeAlias = dict[str, Any]

_JOINT = "\0"  # Stands for a space between two words, and for nothing beside punctuation. No XML text holds it.
_BREAK = "\1"
_EDGES = {"blocks": _BREAK, "cells": " ", "marks": _JOINT}


@dataclass(frozen=True)
class Markup:
    """What a vocabulary's elements mean for the text. Each is a list of names, and the others stand within a line."""

    blocks: str = "p br break"  # On lines of their own.
    hidden: str = ""
    notes: str = ""  # Put at the end, so that the sentence around them stays whole.
    cells: str = ""  # Parted by spaces.
    marks: str = ""  # Such as a citation's number, which is no part of the word before it.


_PARAGRAPHS = Markup()


@cache
def _roles(markup: Markup) -> dict[str, str]:
    roles = {name: role for role, names in vars(markup).items() for name in names.split()}
    return roles | dict.fromkeys(["annotation", "annotation-xml"], "hidden")  # MathML's second copy of a formula.


@cache
def _compiled(path: str) -> Any:
    from lxml.etree import XPath

    return XPath(path, smart_strings=False, regexp=False)


def local_name(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def find_all(element: Element, path: str) -> list[Element]:
    return _compiled(path)(element)


def texts(element: Element, path: str, markup: Markup = _PARAGRAPHS) -> list[str]:
    """The text of each element or attribute at `path` that has any."""
    return [text for found in find_all(element, path) if (text := text_of(found, markup))]


def first(element: Element, *paths: str, markup: Markup = _PARAGRAPHS) -> str | None:
    """The first text at the first of `paths` that has one, on one line."""
    for path in paths:
        for found in find_all(element, path):
            if text := text_of(found, markup):
                return text.replace("\n", " ")
    return None


def text_of(element: Element | str, markup: Markup) -> str:
    """A line for each block, with single spaces."""
    if isinstance(element, str):
        return " ".join(element.split())
    if not len(element):
        return " ".join((element.text or "").split())
    pending, roles = [element], _roles(markup)
    text = _BREAK.join("".join(_pieces(one, roles, pending)) for one in pending)
    if _JOINT in text:
        text = re.sub(r"\0(?<=[\w.?!]\0)\0*(?=\w)", " ", text).replace(_JOINT, "")
    return "\n".join(filter(None, (" ".join(line.split()) for line in text.split(_BREAK))))


def _pieces(element: Element, roles: dict[str, str], notes: list[Element]) -> Iterator[str]:
    yield element.text or ""
    for child in element:
        if not isinstance(child.tag, str):
            yield _character(child.name)
        elif (role := roles.get(local_name(child), "")) == "notes":
            notes.append(child)
        elif role != "hidden":
            edge = _EDGES.get(role, "")
            yield edge + "".join(_pieces(child, roles, notes)) + edge
        yield child.tail or ""


def _character(entity: str) -> str:
    """The DTDs take their entities from ISO's sets, as HTML does. One that HTML lacks stays as it is written."""
    from html.entities import html5

    return html5.get(f"{entity};") or _greek_letter(entity) or f"&{entity};"


def _greek_letter(entity: str) -> str | None:
    """ISO's set for Greek text, from `agr` to `OHgr`, is the one that HTML left out."""
    names = "a b g d e z ee th i k l m n x o p r sf s t u ph kh ps oh".split()
    if not entity.endswith("gr") or (name := entity[:-2]).lower() not in names:
        return None
    letter = chr(ord("α") + names.index(name.lower()))
    return letter if name.islower() else letter.upper()


def distinct(values: Iterable[str | None]) -> list[str]:
    return list(dict.fromkeys(filter(None, values)))


def join(separator: str, *parts: str | None) -> str:
    return separator.join(filter(None, parts))


def authorship(authors: Iterable[tuple[str | None, bool]]) -> Row:
    """The columns for names, each with whether it is an organisation's."""
    named = [(name, is_group) for name, is_group in authors if name]
    return {"authors": [name for name, _ in named], "group_authors": [name for name, is_group in named if is_group]}
