"""What cannot work is refused with its reason, before anything is started or reached."""

import pyspark
import pytest

import docsim
import docsim.spark
from tests.conftest import EXAMPLE, run_cli


def run_links(tmp_path, *more):
    run_cli("links", EXAMPLE, "-o", tmp_path / "out", "--engine", "spark", *more)


def test_spark_connect(tmp_path, monkeypatch):
    with pytest.raises(docsim.UsageError, match="Spark Connect: it runs on RDDs"):
        run_links(tmp_path, "--master", "sc://127.0.0.1")
    frame = type("DataFrame", (), {"__module__": "pyspark.sql.connect.dataframe"})()
    with pytest.raises(docsim.UsageError, match="Spark Connect"):
        docsim.spark.links(frame)
    monkeypatch.setenv("SPARK_REMOTE", "sc://127.0.0.1")
    with pytest.raises(docsim.UsageError, match="SPARK_REMOTE is set"):
        run_links(tmp_path)
    assert not list(tmp_path.iterdir())


def test_an_old_spark_or_only_the_client(tmp_path, monkeypatch):
    monkeypatch.delattr(pyspark, "SparkContext")
    with pytest.raises(docsim.UsageError, match="Only pyspark-client"):
        run_links(tmp_path)
    monkeypatch.setattr(pyspark, "__version__", "3.4.4")
    with pytest.raises(docsim.UsageError, match="3.5 or later, and 3.4.4 is installed"):
        run_links(tmp_path)
