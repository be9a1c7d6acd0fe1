"""A released name is kept for good."""

from tests.conftest import ROOT
from tests.release.surface import as_text, collect_surface, from_text


def test_nothing_that_was_released_has_gone():
    released = from_text((ROOT / "tests" / "fixtures" / "surface.txt").read_text())
    gone = released - collect_surface()
    assert released and not gone, f"These were released, and have gone or changed:\n{as_text(gone)}"
