"""Paths and URLs as Windows and Hadoop spell them."""

from pathlib import Path, PureWindowsPath

import pytest

from docsim.reading.file_urls import path_of_url
from docsim.reading.remote import is_remote, locate


@pytest.mark.parametrize(
    ("url", "path"),
    [
        ("file:///C:/My%20Papers/a.csv", r"C:\My Papers\a.csv"),
        ("file:/C:/a.csv", r"C:\a.csv"),
        ("file:C:/a.csv", r"C:\a.csv"),
        ("file://C:\\data\\a.csv", r"C:\data\a.csv"),
        ("FILE://localhost/c|/a.csv", r"c:\a.csv"),
        ("file://server/share/a.csv", r"\\server\share\a.csv"),
        ("file:////server/share/a.csv", r"\\server\share\a.csv"),
        ("file://///server/share/a.csv", r"\\server\share\a.csv"),
    ],
)
def test_file_urls_on_windows(url, path):
    assert PureWindowsPath(path_of_url(url, on_windows=True)) == PureWindowsPath(path)


@pytest.mark.parametrize("name", [r"C:\a.csv", "c:/a.csv", "C:a.csv", r"\\host\share\a", r"\\?\C:\a", "file:a.csv"])
def test_windows_paths_are_local(name):
    assert locate(name) == Path(name) and not is_remote(name)


def test_a_url_outlasts_windows_path():
    assert str(locate(PureWindowsPath("s3://bucket/in/a.csv"))) == "s3://bucket/in/a.csv"
    assert is_remote(PureWindowsPath("s3://bucket/a.csv"))


def test_a_file_url_is_decoded_unless_that_name_exists(tmp_path):
    spaced = tmp_path / "a é.csv"
    assert locate(spaced.as_uri()) == locate(f"file:{spaced}") == locate(f"file://localhost{spaced}") == spaced
    (literal := tmp_path / "a%20b.csv").touch()
    assert locate(f"file://{literal}") == literal


@pytest.mark.parametrize("name", ["hdfs:///x/y", "hdfs:/x/y", "hdfs:////x/y"])
def test_hdfs_without_a_host_is_the_default_name_node(name):
    assert (locate(name).authority, locate(name).path) == ("default", "/x/y")


def test_hdfs_with_a_host():
    assert locate(Path("hdfs://node:8020/x")).authority == "node:8020"
    assert locate("hdfs://service/x").authority == locate(Path("hdfs://service/x")).authority == "service"
