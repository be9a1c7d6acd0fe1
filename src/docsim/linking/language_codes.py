"""One code for a language, however a record states it: `en`, `en-US`, `eng` or `English`."""

import re

# The code of ISO 639-1, then those of ISO 639-2 and the English name.
_LANGUAGES = """
af:afr:afrikaans ar:ara:arabic bg:bul:bulgarian bn:ben:bengali bs:bos:bosnian ca:cat:catalan cs:ces:cze:czech
cy:cym:wel:welsh da:dan:danish de:deu:ger:german el:ell:gre:greek en:eng:english eo:epo:esperanto es:spa:spanish
et:est:estonian eu:eus:baq:basque fa:fas:per:persian fi:fin:finnish fr:fra:fre:french ga:gle:irish gl:glg:galician
he:heb:hebrew hi:hin:hindi hr:hrv:croatian hu:hun:hungarian hy:hye:arm:armenian id:ind:indonesian is:isl:ice:icelandic
it:ita:italian ja:jpn:japanese ka:kat:geo:georgian ko:kor:korean la:lat:latin lt:lit:lithuanian lv:lav:latvian
mk:mkd:mac:macedonian ms:msa:may:malay ne:nep:nepali nl:nld:dut:dutch no:nor:nb:nob:nn:nno:norwegian pl:pol:polish
pt:por:portuguese ro:ron:rum:romanian ru:rus:russian sk:slk:slo:slovak sl:slv:slovenian sq:sqi:alb:albanian
sr:srp:serbian sv:swe:swedish sw:swa:swahili ta:tam:tamil th:tha:thai tr:tur:turkish uk:ukr:ukrainian ur:urd:urdu
vi:vie:vietnamese yi:yid:yiddish zh:zho:chi:chinese
"""
_CODES = {name: entry[:2] for entry in _LANGUAGES.split() for name in entry.split(":")}
_REGION = re.compile(r"(?<=^[a-z]{2})(?:[-_]\w+)+$|(?<=^[a-z]{3})(?:[-_]\w+)+$| \(.*\)$")


def language_code(written: str) -> str:
    """For a text in lower case. One that is not known stays as it is, less its region or script."""
    name = _REGION.sub("", written)
    return _CODES.get(name, name)
