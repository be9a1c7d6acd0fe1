"""The numbers of arXiv and PubMed, as people write them and as an index may have them."""

import re

_ARXIV = re.compile(
    r"(?i)(?:^|(?:ar|alpha)xiv(?:\.org/(?:abs|pdf|html|format|overview)/|[:.]? ?)|huggingface\.co/papers/)"
    r"(\d{4}\.\d{4,5}|[a-z-]+/\d{7})(v\d+)?(?!\d)"
)
_PUBMED = re.compile(r"(?i)(?:(?:pmid|pubmed id) ?:? ?|pubmed(?:\.ncbi\.nlm\.nih\.gov)?/|europepmc\.org/\w+/med/)(\d+)")


def id_forms(written: str) -> list[str]:
    """The ids that an index may have for this address or number."""
    if found := _ARXIV.search(written):
        numbers = dict.fromkeys([found[1] + (found[2] or ""), found[1]])
        return [prefix + number for number in numbers for prefix in ("", "arxiv:", "arXiv:", "oai:arXiv.org:")]
    return [prefix + found[1] for prefix in ("", "pmid:", "PMID:")] if (found := _PUBMED.search(written)) else []
