"""The templates. Every value is escaped, so a user's markup is never run."""

import re
from base64 import b64encode
from functools import cache, partial
from hashlib import sha256
from importlib import resources
from typing import Any
from urllib.parse import quote, urlencode

import jinja2

from docsim.errors import counted
from docsim.html.typesetting import as_html, as_plain
from docsim.version import __version__

# What HTML cannot hold, or would not show.
_UNSHOWN = re.compile("[\x00-\x08\x0b\x0e-\x1f\x7f\ud800-\udfff]")


def render(template: str, **values: Any) -> bytes:
    return _UNSHOWN.sub("\ufffd", _environment().get_template(template).render(values)).encode()


@cache
def static_file(name: str) -> str:
    return (resources.files("docsim.html") / "static" / name).read_text("utf-8")


def _script_hash(name: str) -> str:
    """For a report's policy, which lets this one script run and no other."""
    return f"sha256-{b64encode(sha256(static_file(name).encode()).digest()).decode()}"


def _percent(share: float) -> str:
    """Never 0% or 100% unless it is."""
    return "under 1%" if 0 < share < 0.01 else f"{min(share, 0.99) if share < 1 else 1:.0%}"


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("docsim.html"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        percent=_percent,
        counted=counted,
        number="{:,}".format,
        query=partial(urlencode, doseq=True, quote_via=quote),
        typeset=as_html,
        plain=as_plain,
    )
    environment.globals.update(version=__version__, static_file=static_file, script_hash=_script_hash, is_served=False)
    return environment
