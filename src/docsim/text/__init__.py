"""Words and terms: markup, languages, stop words and stems."""
