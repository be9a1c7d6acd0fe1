"""PyArrow's file system for a URL, with the user's credentials or, for a public S3 bucket, without any."""

import os
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, TypeVar
from urllib.parse import parse_qsl, quote, urlsplit

Value = TypeVar("Value")

_UNSIGNED_OPTIONS = {"region", "scheme", "endpoint_override"}
_CREDENTIALS = (
    "AWS_ACCESS_KEY_ID",
    "AWS_PROFILE",
    "AWS_SHARED_CREDENTIALS_FILE",
    "AWS_WEB_IDENTITY_TOKEN_FILE",
    "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI",
    "AWS_CONTAINER_CREDENTIALS_FULL_URI",
)


class Root(NamedTuple):
    """A bucket, or a name node."""

    scheme: str
    authority: str
    options: str

    @staticmethod
    def of(scheme: str, authority: str, options: str) -> "Root":
        endpoint = os.environ.get("AWS_ENDPOINT_URL_S3") or os.environ.get("AWS_ENDPOINT_URL")
        if scheme == "s3" and endpoint and "endpoint_override" not in options:
            # Said in the URL, it also keeps PyArrow from asking Amazon for the bucket's region.
            server = urlsplit(endpoint if "//" in endpoint else f"https://{endpoint}")
            address = quote(server.netloc + server.path.rstrip("/"))
            options = f"endpoint_override={address}&scheme={server.scheme}&{options}"
        return Root(scheme, authority, options)

    @property
    def path(self) -> str:
        """As its file system names it."""
        return "" if self.scheme == "hdfs" else self.authority.rpartition("@")[2]


@cache
def file_system(root: Root) -> Any:
    """With the user's credentials. For HDFS, the host `default` is the `fs.defaultFS` of Hadoop's settings."""
    from pyarrow import fs

    return fs.FileSystem.from_uri(f"{root.scheme}://{root.authority}/?{root.options}".rstrip("?&"))[0]


def read_from(root: Root, read: Callable[[Any], Value]) -> Value:
    """`read(file system)`, by whichever way lets it. If none does, the error is the one that the credentials met."""
    ways, errors = _ways(root), {}
    for way in list(ways):
        try:
            value = read(way(root))
        except OSError as error:
            if isinstance(error, FileNotFoundError) or "NETWORK_CONNECTION" in str(error):
                raise
            errors[way] = error
        else:
            ways[:] = [way, *(other for other in ways if other is not way)]
            return value
    raise errors[file_system]


@cache
def _ways(root: Root) -> list[Callable[[Root], Any]]:
    """The one that worked last is first.

    With no credentials at hand, Amazon's library asks the network for a machine's role, which takes seconds on a
    machine that has none. So an unsigned request is then tried first.
    """
    if root.scheme != "s3" or "@" in root.authority or dict(parse_qsl(root.options)).keys() - _UNSIGNED_OPTIONS:
        return [file_system]
    has_credentials = any(map(os.environ.get, _CREDENTIALS)) or Path(os.path.expanduser("~/.aws/credentials")).exists()
    return [file_system, _unsigned] if has_credentials else [_unsigned, file_system]


@cache
def _unsigned(root: Root) -> Any:
    from pyarrow import fs

    options = dict(parse_qsl(root.options))
    if "region" not in options:  # Without a signature, another server has no use for one.
        options["region"] = "us-east-1" if "endpoint_override" in options else fs.resolve_s3_region(root.authority)
    return fs.S3FileSystem(anonymous=True, **options)
