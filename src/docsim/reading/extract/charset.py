"""The charset that a web page declares."""

import codecs
import re
from contextlib import suppress


def declared_charset(head: bytes) -> str | None:
    """Python's name for it, or None for a page that is to be read as any text is.

    lxml finds the declaration, but its own decoding will not do. It misses one that follows the title, and takes a
    label to the letter where browsers take a wider set: Windows-1252 for ISO-8859-1, or GBK for GB2312.
    """
    import webencodings
    from lxml import etree

    with suppress(UnicodeDecodeError):  # An editor saves a page as UTF-8, and leaves its declaration as it was.
        if not codecs.getincrementaldecoder("utf-8")().decode(head).isascii():
            return None
    page = etree.fromstring(head + b"<p>", etree.HTMLParser(encoding="iso-8859-1"))
    labels = []
    for meta in page.iter("meta") if page is not None else ():
        content = meta.get("content", "") if meta.get("http-equiv", "").lower() == "content-type" else ""
        labels += [meta.get("charset", ""), *re.findall(r"""(?i)charset\s*=\s*["']?([\w:.-]+)""", content)]
    labels += map(bytes.decode, re.findall(rb"""\A<\?xml[^>]*encoding\s*=\s*["']([\w:.-]+)""", head))
    charset = next(filter(None, map(webencodings.lookup, labels)), None)
    if charset is None or charset.name.startswith(("utf-", "replacement", "x-user")):
        return None
    return charset.codec_info.name
