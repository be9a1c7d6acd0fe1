"""`links` and `duplicates` on Spark, from files to a folder of parts."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

import pyarrow as pa

from docsim.api.job import Job
from docsim.citations.citation import CITED_FIELDS
from docsim.errors import DocsimError, UsageError, needs_extra
from docsim.linking.pipeline import link_schema, why_no_links
from docsim.overlap.duplicates import COLUMNS, why_no_pairs
from docsim.reading.files import InputFile
from docsim.reading.inputs import Inputs
from docsim.reading.remote import Place, locate
from docsim.runtime.run import Run
from docsim.settings import DuplicateSettings, EngineSettings, LinkSettings
from docsim.spark.documents import Piece, Reading, read_documents
from docsim.spark.duplicates import pair_partitions
from docsim.spark.flow import Flow, Here
from docsim.spark.links import Finish, link_partitions
from docsim.text.analyser import Analyser
from docsim.writing.atomic import atomic_file
from docsim.writing.folders import parts_folder
from docsim.writing.output import WRITERS

WritePart = Callable[[int, Iterable[pa.RecordBatch]], None]
_LEAST_JAVA = 17
_MOST_READ_TASKS = 1000
_LARGE_BUFFERS = [("spark.buffer.size", str(1 << 20)), ("spark.shuffle.file.buffer", "256k")]
# Java only moves bytes here, so on one machine its optimising compiler takes more time from the tasks than it saves.
_QUICK_COMPILER = [(f"spark.{role}.defaultJavaOptions", "-XX:TieredStopAtLevel=1") for role in ("driver", "executor")]
_PART = re.compile(r"part-\d+-docsim\.\w+")


def plan_links(
    flow: Flow, reading: Reading, analyser: Analyser, settings: LinkSettings, partitions: int | None, finish: Finish
) -> Any:
    documents = read_documents(flow, reading, analyser, partitions, sample=settings.sample)
    return link_partitions(flow, documents, settings, partitions, finish)


def plan_duplicates(
    flow: Flow,
    reading: Reading,
    analyser: Analyser,
    settings: DuplicateSettings,
    partitions: int | None,
    finish: Finish,
) -> Any:
    documents = read_documents(flow, reading, analyser, partitions, keep=CITED_FIELDS)
    return pair_partitions(flow, documents, reading.two_sided, settings, finish)


def check_supported(settings: LinkSettings | DuplicateSettings) -> None:
    if isinstance(settings, LinkSettings) and settings.explain:
        raise UsageError("--explain is not available on Spark. To explain single links, use docsim related.")
    if isinstance(settings, DuplicateSettings) and not settings.verify:
        raise UsageError("--no-verify is not available on Spark, where pairs are always verified.")


def write_parts(
    job: Job,
    settings: LinkSettings | DuplicateSettings,
    engine: EngineSettings,
    write: WritePart,
    executor_memory: int | None = None,
) -> None:
    """Run the command that `settings` are for. The executors read the files, and each calls `write` on its rows."""
    check_supported(settings)
    files, run = job.inputs.files(), job.run

    def finish(here: Here, batches: Iterator[pa.RecordBatch]) -> list[None]:
        write(here.number, batches)
        return []

    with _spark_context(engine, executor_memory, run) as context:
        flow, reading = Flow(context, run), _reading(context, files, job.inputs)
        plan: Any = plan_links if isinstance(settings, LinkSettings) else plan_duplicates
        parts = plan(flow, reading, job.analyser, settings, engine.partitions, finish)
        with flow.waiting("join and write" if plan is plan_links else "write"):
            parts.collect()
    if isinstance(settings, LinkSettings):
        queries, targets = run.details.pop("queries"), run.details.pop("targets")
        if not run.counts["links"]:
            run.warn("No links: " + why_no_links(queries, targets, settings, run))
    elif not run.counts["pairs"]:
        run.warn("No duplicates: " + why_no_pairs(settings, run))


def write_table_parts(
    job: Job, settings: LinkSettings | DuplicateSettings, engine: EngineSettings, output: str | None
) -> None:
    """As `write_parts`, to a folder whose extension names the format of its parts. Without one, that is Parquet."""
    if output is None:
        raise UsageError("--engine spark writes a folder of parts. Name it with -o, such as -o links.parquet.")
    folder, schema = locate(output), link_schema(False) if isinstance(settings, LinkSettings) else pa.schema(COLUMNS)
    suffix = next((suffix for suffix in WRITERS if folder.name.lower().endswith(suffix)), ".parquet")
    with parts_folder(folder, lambda file: bool(_PART.fullmatch(file.name)), "a folder of docsim's parts") as staging:
        write_parts(job, settings, engine, partial(_write_part, staging, suffix, schema))


def _write_part(folder: Place, suffix: str, schema: pa.Schema, number: int, batches: Iterable[pa.RecordBatch]) -> None:
    with atomic_file(folder / f"part-{number:05}-docsim{suffix}") as file:
        WRITERS[suffix](file, schema, batches)


def _reading(context: Any, files: list[tuple[int, InputFile]], inputs: Inputs) -> Reading:
    settings = inputs.settings

    def pieces(own: Iterator[tuple[int, InputFile]], keep: Sequence[str], run: Run) -> Iterator[Piece]:
        return (Piece.of(*batch) for batch in Inputs.of_files(list(own), settings, run).batches(keep))

    return Reading(
        context.parallelize(files, max(1, min(len(files), _MOST_READ_TASKS))), pieces, settings, inputs.two_sided
    )


@contextmanager
def _spark_context(engine: EngineSettings, executor_memory: int | None, run: Run) -> Iterator[Any]:
    with needs_extra("spark", "--engine spark"):
        from py4j.protocol import Py4JError
        from pyspark import SparkConf, SparkContext
        from pyspark.errors import PySparkException
    is_submitted = "PYSPARK_GATEWAY_PORT" in os.environ
    conf = SparkConf().setAppName("docsim")
    if not is_submitted:
        _check_java()
        conf.setAll([("spark.ui.showConsoleProgress", "false"), ("spark.log.level", "OFF"), *_LARGE_BUFFERS])
        conf.setMaster(engine.master or f"local[{run.workers.threads}]")
        if conf.get("spark.master").startswith("local"):  # Nothing of such a run needs to be reached from outside.
            os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
            os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
            conf.setAll([("spark.ui.enabled", "false"), ("spark.shuffle.compress", "false"), *_QUICK_COMPILER])
    elif engine.master:
        conf.setMaster(engine.master)
    if executor_memory:
        conf.set("spark.executor.memory", f"{executor_memory >> 20}m")
    try:
        with run.stage("start Spark"):
            context = SparkContext(conf=conf)
        try:
            run.details["executor_memory"] = context.getConf().get("spark.executor.memory")
            yield context
        finally:
            context.stop()
    except (Py4JError, PySparkException) as error:
        lines = [line.strip(": ") for line in str(error).splitlines() if re.match(r"\S.*(Error|Exception)\b", line)]
        advice = " Install docsim on the executors, and name that Python in PYSPARK_PYTHON." * (
            "No module named" in str(error)
        )
        raise DocsimError(f"Spark failed: {' '.join(list(dict.fromkeys(lines))[:3])[:900] or error}{advice}") from error


def _check_java() -> None:
    java = shutil.which("java", path=os.path.join(home, "bin") if (home := os.environ.get("JAVA_HOME")) else None)
    said = subprocess.run([java, "-version"], capture_output=True, text=True).stderr if java else ""
    version = re.search(r'version "(?:1\.)?(\d+)', said)
    if not version or int(version[1]) < _LEAST_JAVA:
        raise UsageError(
            f"--engine spark needs Java {_LEAST_JAVA} or later, and {f'Java {version[1]}' if version else 'none'} was "
            f"found. Install it (on Debian: apt install openjdk-{_LEAST_JAVA}-jre-headless), or set JAVA_HOME."
        )
