"""Spark itself, with executors in processes of their own. All of it is bound to loopback."""

import os
import random
import shutil
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path

import fastavro
import psutil
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import docsim
from tests.conftest import EXAMPLE, ROOT, run_cli, run_process, write_jsonl
from tests.overlap import test_exact as test_phrases_exact
from tests.overlap.test_reuse import FERRY, MILLS, TASK, essay
from tests.sifting.test_method import families
from tests.support.vectors import WordEncoder, with_vectors

CLUSTER = "local-cluster[2,1,1024]"
pytestmark = pytest.mark.filterwarnings("ignore::docsim.DocsimWarning")
needs_java = pytest.mark.skipif(not shutil.which("java") and not os.environ.get("DOCSIM_TEST_ALL"), reason="no Java")
in_session = pytest.mark.xdist_group("spark")


@pytest.fixture(scope="module", autouse=True)
def java_that_starts_quickly():
    """These jobs are over before Java's optimising compiler and its parallel collector repay their cost."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("JAVA_TOOL_OPTIONS", "-XX:TieredStopAtLevel=1 -XX:+UseSerialGC")
        yield


@pytest.fixture(scope="module")
def spark(tmp_path_factory):
    from pyspark.sql import SparkSession

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SPARK_LOCAL_IP", "127.0.0.1")
        patch.setenv("PYSPARK_PYTHON", sys.executable)
        patch.setenv("PYTHONPATH", str(ROOT), prepend=os.pathsep)  # For the encoder's class.
        settings = {"spark.ui.enabled": "false", "spark.docsim.taskVectors": "1500"}
        session = SparkSession.builder.master(CLUSTER).config(map=settings).getOrCreate()
        yield session
        session.stop()


def skewed_records():
    """One term is in most vectors, and one text is a third of the records."""
    chance = random.Random(0)
    words = [f"w{number}" for number in range(600)]
    texts = [" ".join(["everywhere"] * 3 + chance.choices(words, k=9)) for _ in range(2000)]
    texts += [texts[0]] * 1200 + [f"{text} more" for text in texts[:40]] + ["other words", None]
    return [{"id": f"d{number * 7919 % 10007}", "Title": text} for number, text in enumerate(texts)]


def in_order(table):
    return sorted(table.to_pylist(), key=lambda row: (row["id"], row.get("rank"), row["other_id"]))


@needs_java
@in_session
def test_a_data_frame_is_checked_before_any_work(spark):
    frame = spark.createDataFrame(pa.table({"id": ["a"], "title": ["Coral reefs"]}))
    with pytest.raises(docsim.UsageError, match="'licence' is not a field"):
        docsim.spark.links(frame, only="licence=open")
    with pytest.raises(docsim.UsageError, match="`keep` chooses among the rows of one table"):
        docsim.spark.unique(frame, against=frame, keep="longest")


@needs_java
@in_session
@pytest.mark.parametrize("refine", [True, False])
def test_a_data_frame_in_which_one_term_and_one_text_dominate(spark, refine):
    records = skewed_records()
    frame = spark.createDataFrame(pa.Table.from_pylist(records))
    found = docsim.spark.links(frame, refine=refine, top_links=4, max_df=1, partitions=3 if refine else 1)
    assert in_order(found.toArrow()) == docsim.links(records, refine=refine, top_links=4, max_df=1).to_pylist()


@needs_java
@in_session
@pytest.mark.parametrize("options", [{"vectors_column": "v"}, {"model": WordEncoder()}])
def test_meaning_from_a_column_and_from_a_model(spark, options, papers):
    records = with_vectors(
        [{name: one[name] for name in ("id", "title", "abstract")} for one in papers], random.Random(0)
    )
    found = docsim.spark.links(spark.createDataFrame(pa.Table.from_pylist(records)), partitions=2, **options)
    assert in_order(found.toArrow()) == docsim.links(records, **options).to_pylist()


@needs_java
@in_session
def test_duplicates_outlast_a_killed_executor(spark, monkeypatch):
    from docsim.spark import overlap

    def executors():
        for child in psutil.Process().children(recursive=True):
            with suppress(psutil.Error):  # One that has just ended.
                if "CoarseGrainedExecutorBackend" in " ".join(child.cmdline()):
                    yield child

    def kill_midway(*arguments):
        """By now the executor holds kept steps and shuffle files, and is at work on the next."""
        killed.append(next(executors()))
        threading.Timer(0.5, killed[0].kill).start()
        return count_phrases(*arguments)

    killed, count_phrases, records = [], overlap.count_phrases, skewed_records()
    monkeypatch.setattr(overlap, "count_phrases", kill_midway)
    found = docsim.spark.duplicates(spark.createDataFrame(pa.Table.from_pylist(records)), partitions=2).toArrow()
    assert in_order(found) == docsim.duplicates(records).to_pylist()
    assert not killed[0].is_running()


@needs_java
@in_session
def test_reuse_with_a_task_ignored_and_a_disguised_copy(spark):
    shared = {0: [MILLS], 1: [MILLS.replace("o", "\u043e")], 2: [FERRY], 7: [FERRY]}
    records = [essay(number, TASK, *shared.get(number, [])) for number in range(8)]
    frame = spark.createDataFrame(pa.Table.from_pylist(records))
    found = in_order(docsim.spark.reuse(frame, ignore=TASK, partitions=2).toArrow())
    assert [(row["id"], row["other_id"]) for row in found] == [("p00", "p01"), ("p02", "p07")]
    assert found == in_order(docsim.reuse(records, ignore=TASK))


@needs_java
@in_session
def test_an_executors_error_arrives_as_ours(spark):
    frame = spark.createDataFrame([("a", "One title"), (None, "Another")], "id string, title string")
    with pytest.raises(docsim.InputError, match="^data: a row has no id"):
        docsim.spark.links(frame)
    with pytest.raises(docsim.UsageError, match="`explain=True` is not available"):
        docsim.spark.links(frame, explain=True)


def read_links(folder):
    return [link for part in sorted(folder.glob("*.avro")) for link in fastavro.reader(part.open("rb"))]


@needs_java
def test_openaire_on_a_cluster(tmp_path, summary, monkeypatch):
    monkeypatch.delenv("PYSPARK_GATEWAY_PORT", raising=False)
    (tmp_path / "in").mkdir()
    run_cli("convert", EXAMPLE, "-o", tmp_path / "in" / "part-0.avro")
    arguments = "openaire", f"input_document={tmp_path / 'in'}", "removal_least_used=2"
    run_cli(*arguments, f"output_documents_similarity={tmp_path / 'one'}")
    options = "parallel=3", "mapredChildJavaOpts=-Xmx800m", "--engine", "spark", "--master", CLUSTER
    done = run_process(
        *arguments, f"output_documents_similarity={tmp_path / 'many'}", *options, "--summary", summary.path
    )
    assert done.returncode == 0, done.stderr
    assert sorted(os.listdir(tmp_path / "many")) == ["_SUCCESS", *(f"part-r-0000{number}.avro" for number in range(3))]
    assert read_links(tmp_path / "many") == read_links(tmp_path / "one")
    assert (summary["counts"]["read"], summary["executor_memory"]) == (12, "800m")


@needs_java
def test_under_spark_submit(tmp_path):
    records = test_phrases_exact.random_records(random.Random(1), 40)
    inputs = [write_jsonl(tmp_path / f"{number}.jsonl", records[number::2]).name for number in range(2)]
    submit = [
        Path(sys.executable).with_name("spark-submit"),
        "--master",
        "local[2]",
        "--conf",
        "spark.ui.enabled=false",
    ]
    program = [
        Path(docsim.__file__).with_name("__main__.py"),
        "duplicates",
        *inputs,
        "-o",
        "pairs",
        "--engine",
        "spark",
    ]
    environment = {**os.environ, "PYSPARK_PYTHON": sys.executable, "SPARK_LOCAL_IP": "127.0.0.1"}
    done = subprocess.run(
        [*submit, *program], cwd=tmp_path, env=environment, capture_output=True, text=True, timeout=400
    )
    assert done.returncode == 0, done.stdout + done.stderr
    assert in_order(pq.read_table(tmp_path / "pairs")) == docsim.duplicates(records).to_pylist()


def test_what_is_missing_is_named(tmp_path, monkeypatch):
    arguments = "links", EXAMPLE, "--engine", "spark", "-o", tmp_path / "links"
    monkeypatch.delenv("PYSPARK_GATEWAY_PORT", raising=False)
    monkeypatch.setenv("JAVA_HOME", str(tmp_path))
    with pytest.raises(docsim.UsageError, match="needs Java 17 or later, and none was found. Install it"):
        run_cli(*arguments)
    monkeypatch.setitem(sys.modules, "pyspark", None)
    with pytest.raises(docsim.UsageError, match=r'pip install "\.\[spark\]"'):
        run_cli(*arguments)
    assert not os.listdir(tmp_path)
    (tmp_path / "links").mkdir()
    (tmp_path / "links" / "part-00000.parquet").touch()
    with pytest.raises(docsim.UsageError, match="is not replaced"):
        run_cli(*arguments)


@needs_java
@in_session
def test_unique_gives_the_frame_back_in_its_order(spark):
    rows = [{"n": {"at": number}, "text": text} for number, text in enumerate(families(0) + families(1) + [None] * 2)]
    frame, tests = (
        spark.createDataFrame(pa.Table.from_pylist(rows)),
        [row for row in rows[:9] if len(row["text"]) > 200],
    )
    assert docsim.spark.unique(frame, partitions=3).toArrow().to_pylist() == docsim.unique(rows) != rows
    against = spark.createDataFrame(pa.Table.from_pylist(tests))
    assert docsim.spark.unique(frame, against=against).toArrow().to_pylist() == docsim.unique(rows, against=tests)


@needs_java
def test_unique_writes_the_parts_of_one_machine(tmp_path):
    (tmp_path / "in").mkdir()
    for number in range(3):
        write_jsonl(tmp_path / "in" / f"{number}.jsonl", [{"text": text} for text in families(0)[number::3]])
    written = {}
    for name, flags in {"local": [], "spark": ["--partitions", 3]}.items():
        files = "-o", tmp_path / name, "--removed", tmp_path / f"{name}.csv"
        done = run_process("unique", tmp_path / "in", *files, "--keep", "longest", "--engine", name, *flags)
        assert done.returncode == 0, done.stderr
        written[name] = [file.read_bytes() for file in [files[-1], *sorted((tmp_path / name).glob("part-*"))]]
        written[name].append(done.stderr[done.stderr.index("The largest") : done.stderr.rindex(" in ")])
    assert written["local"] == written["spark"] and len(written["local"]) == 5
