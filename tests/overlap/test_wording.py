import pytest

import docsim

TEXT = "The film was good and I would recommend it to my 3 friends and family this summer"


@pytest.mark.parametrize(
    ("other", "verdict", "reason"),
    [
        (TEXT.upper(), "duplicate", "the same terms in the same order"),
        (TEXT.replace("was", "was not"), "possible", "differ in a negation or a number"),
        (TEXT.replace("would", "wouldn't"), "possible", "differ in a negation or a number"),
    ],
)
def test_short_texts_that_differ_in_a_negation_are_not_called_the_same(other, verdict, reason):
    [row] = docsim.duplicates([TEXT, other]).to_pylist()
    assert row["verdict"] == verdict and reason in row["reason"]
