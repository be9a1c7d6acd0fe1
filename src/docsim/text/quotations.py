"""Finds quotations."""

import re

MAY_QUOTE = '["“]'


def find_quotations(text: str) -> list[tuple[int, int]]:
    return [found.span() for found in re.finditer(r'["“][^"“”]{12,1000}["”]', text)]
