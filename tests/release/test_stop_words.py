"""The stop words come from other packages, and every result and stored index depends on them."""

import hashlib
import json

from docsim.text.languages import LANGUAGES, built_in_stop_words

RELEASED = "850627bc3c4241cf1024fbb94b612976da89f436b25e71f688f43b2c4becc2ad"


def test_the_lists_are_those_of_the_release():
    """Widen the pins on stop-words and stopwordsiso only to versions that pass this."""
    lists = {language: sorted(built_in_stop_words(language)) for language in LANGUAGES}
    assert hashlib.sha256(json.dumps(lists, sort_keys=True).encode()).hexdigest() == RELEASED
