"""`links`, `duplicates` and `reuse` on Spark, from files to a folder of parts."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

import pyarrow as pa

from docsim.corpus.job import Job
from docsim.errors import UsageError
from docsim.linking.pipeline import why_no_links
from docsim.overlap.duplicates import COLUMNS, why_no_pairs
from docsim.overlap.leaving_out import Cleaner
from docsim.overlap.reused import measures
from docsim.overlap.reused.listing import PASSAGE_COLUMNS
from docsim.overlap.reused.pipeline import why_no_reuse
from docsim.reading.files import InputFile
from docsim.reading.plan import ReadPlan
from docsim.reading.remote import locate, resolved
from docsim.records import Result
from docsim.runtime import Run
from docsim.settings import DuplicateSettings, EngineSettings, InputSettings, LinkSettings, ReuseSettings
from docsim.spark.context import spark_context
from docsim.spark.documents import Reading
from docsim.spark.flow import Flow, Here
from docsim.spark.linking import find_links
from docsim.spark.overlap import find_duplicates
from docsim.spark.ranking import columns_of
from docsim.spark.reusing import find_reuse
from docsim.spark.shares import ReadWholeError, Share, join_spans, read_shares, split_shares, whole_shares
from docsim.text.analyser import Analyser
from docsim.writing.folders import own_parts_folder, part_name
from docsim.writing.output import table_output, writable_formats

Method = LinkSettings | DuplicateSettings | ReuseSettings
WritePart = Callable[[int, Iterable[pa.RecordBatch]], None]


def pipeline_for(settings: Method, analyser: Analyser, reading: InputSettings, run: Run) -> Callable[..., Any]:
    """The function that these settings are for. What is to be ignored is read here, on the driver."""
    if isinstance(settings, ReuseSettings):
        return partial(find_reuse, cleaner=Cleaner.of(settings, analyser, reading, run))
    if isinstance(settings, LinkSettings):
        if settings.explain:
            raise UsageError("`explain=True` is not available on Spark. To explain single links, use docsim related.")
        return find_links
    if not settings.verify:
        raise UsageError("`verify=False` is not available on Spark, where pairs are always verified.")
    return find_duplicates


def columns_for(settings: Method) -> pa.Schema:
    if isinstance(settings, LinkSettings):
        return columns_of(settings)
    return measures.COLUMNS if isinstance(settings, ReuseSettings) else pa.schema(COLUMNS)


def files_for_executors(plan: ReadPlan) -> list[tuple[int, InputFile]]:
    files = [(side, part) for side, part in plan.parts if isinstance(part, InputFile) and part.stamp]
    if len(files) < len(plan.parts):
        raise UsageError("Spark's executors read the input themselves, so it must be files and not a pipe.")
    return [(side, replace(file, path=resolved(file.path))) for side, file in files]


def write_parts(
    job: Job[Any], engine: EngineSettings, write: WritePart, executor_memory: int | None = None, **more: WritePart
) -> None:
    """Run the command that the job's settings are for. The executors read the files, and `write` their rows.

    `more` has the pipeline's further outputs.
    """
    settings, run, plan = job.settings, job.run, replace(job.plan, parts=[])
    pipeline = pipeline_for(settings, job.analyser, plan.settings, run)
    files = files_for_executors(job.plan)

    def finish(here: Here, batches: Iterator[pa.RecordBatch]) -> list[None]:
        write(here.number, batches)
        return []

    def run_on(shares: list[Share]) -> None:
        flow, items = Flow(context, run, owns_workers=True), context.parallelize(shares, max(1, len(shares)))
        reading = Reading(items, partial(read_shares, plan), plan.two_sided, engine.partitions, join_spans)
        parts = pipeline(flow, reading, job.analyser, settings, finish, **more)
        with flow.waiting("join and write" if pipeline is find_links else "write"):
            parts.collect()

    with spark_context(engine, executor_memory, run) as context:
        try:
            run_on(split_shares(Flow(context, run), files, plan.settings))
        except ReadWholeError:
            run_on(whole_shares(files, len(files)))
    if isinstance(settings, LinkSettings):
        queries, targets = run.details.pop("queries"), run.details.pop("targets")
        if not run.counts["links"]:
            run.warn("No links: " + why_no_links(queries, targets, settings, run))
    elif not run.counts["pairs"] and isinstance(settings, ReuseSettings):
        run.warn("No pairs: " + why_no_reuse(settings, run))
    elif not run.counts["pairs"]:
        run.warn("No duplicates: " + why_no_pairs(settings, run))


def write_table_parts(job: Job[Any], engine: EngineSettings, output: str | None, passages: str | None = None) -> None:
    """As `write_parts`, to a folder whose extension names the format of its parts. `passages` is one for `reuse`."""
    if output is None:
        raise UsageError("--engine spark writes a folder of parts. Name it with -o, such as -o links.parquet.")
    with ExitStack() as stack:
        write = stack.enter_context(_parts_in(output, columns_for(job.settings)))
        more = {"write_passages": stack.enter_context(_parts_in(passages, PASSAGE_COLUMNS))} if passages else {}
        write_parts(job, engine, write, None, **more)


@contextmanager
def _parts_in(output: str, schema: pa.Schema) -> Iterator[WritePart]:
    """Without an extension, the parts are Parquet."""
    folder = locate(output)
    suffix = next((suffix for suffix in writable_formats() if folder.name.lower().endswith(suffix)), ".parquet")

    def write(number: int, batches: Iterable[pa.RecordBatch]) -> None:
        with table_output(staging / part_name(number, suffix)) as write_result:
            write_result(Result(schema, batches))

    with own_parts_folder(folder) as staging:
        yield write
