"""The parts of BibTeX's syntax that bibtexparser leaves to us: comments, `@` in a value, macros and `#`."""

import re
from functools import reduce

_AT = "\0"  # Stands for an `@` that begins no entry.
_OUTSIDE = re.compile(r"(?m)^[ \t]*%.*|(?<=\w)@|@(\w*)[ \t]*([{(])")
# A `%` that follows a letter is part of a key or of a bare URL. A simple value is passed in one step.
_MARK = re.compile(r'\{[^{}@\\]*+\}|(?<!\\)[{}")]|@|(?<=[\s,{}"])%')
_ENTRY_START = re.compile(r'@[A-Za-z]+[ \t]*[{(]\s*[^\s,={}"]*\s*(?:,\s*[\w-]+\s*)?=')
_NEXT_FIELD = re.compile(r'[}"]\s*[\w-]+\s*=')
_PIECE = re.compile(r'\\.|[{}"#]', re.DOTALL)
_BALANCED = reduce(lambda inner, _: rf"(?:[^{{}}]++|\{{{inner}(?:\}}|\Z))*+", range(8), "")
# A whole entry, or one that the end of the text cuts off.
BLOCK = rf"(?m)^[ \t]*@\w+\s*(?:\{{{_BALANCED}(?:\}}|\Z)|\((?:[^{{}})]++|\{{{_BALANCED}\}})*+\)?)"

Masks = list[tuple[int, str]]  # Each a place, and what to put there.


def masked(text: str) -> str:
    """The text with spaces for its `%` comments, and without any `@` that begins no entry. No character moves."""
    masks: Masks = []
    at = 0
    while found := _OUTSIDE.search(text, at):
        if found[2]:
            at = _mask_entry(text, found, masks)
        else:
            masks.append((found.start(), " " * len(found[0])))
            at = found.end()
    pieces: list[str] = []
    at = 0
    for place, mask in masks:
        pieces += text[at:place], mask
        at = place + len(mask)
    return "".join([*pieces, text[at:]])


def _mask_entry(text: str, opening: re.Match[str], masks: Masks) -> int:
    """Add an entry's masks, and return its end. One that lacks a brace ends where the next seems to begin."""
    at, depth, is_quoted, is_comment = opening.end(), 0, False, opening[1].lower() == "comment"
    next_entry = None
    while found := _MARK.search(text, at):
        mark, start, at = found[0], found.start(), found.end()
        if not depth and (mark == "}" or (mark == ")" and opening[2] == "(" and not is_quoted)):
            return at
        depth += (mark == "{") - (mark == "}")
        is_quoted ^= mark == '"' and not depth
        if mark == "%" and not (depth or is_quoted or is_comment):
            at = end if (end := text.find("\n", start)) >= 0 else len(text)
            masks.append((start, " " * (at - start)))
        elif mark == "@":
            before = text[max(start - 80, 0) : start].rstrip(" \t")
            if before.endswith("\n") and not is_comment and _ENTRY_START.match(text, start):
                # A value may quote one entry. A second, or one after what looks like an end, is the file's own.
                is_certain = next_entry is not None or not (depth or is_quoted) or before.rstrip().endswith("}")
                next_entry = next_entry or start
                if is_certain:
                    break
            masks.append((start, _AT))
    end = next_entry or (opening.end() if is_comment else len(text))
    while masks and masks[-1][0] >= end:
        masks.pop()
    return end


def expanded(written: str, macros: dict[str, str]) -> str:
    """A value of a masked text without its delimiters, with macros filled in and parts joined."""
    parts, start, depth, is_quoted = [], 0, 0, False
    for piece in _PIECE.finditer(written) if "#" in written else ():
        depth += (piece[0] == "{") - (piece[0] == "}")
        is_quoted ^= piece[0] == '"' and not depth
        if piece[0] == "#" and not depth and not is_quoted:
            parts.append(written[start : piece.start()].strip())
            start = piece.end()
    parts.append(written[start:].strip())
    return unmasked("".join(part[1:-1] if part[:1] in ("{", '"') else macros.get(part.lower(), part) for part in parts))


def unmasked(text: str) -> str:
    return text.replace(_AT, "@")


def runs_on(written: str) -> bool:
    """Whether a value has swallowed the next field, for want of a comma."""
    depth, is_quoted = 0, False
    for piece in _PIECE.finditer(written) if _NEXT_FIELD.search(written) else ():
        depth += (piece[0] == "{") - (piece[0] == "}")
        is_quoted ^= piece[0] == '"' and not depth
        if not depth and not is_quoted and _NEXT_FIELD.match(written, piece.start()):
            return True
    return False
