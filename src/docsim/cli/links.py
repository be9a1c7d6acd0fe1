"""`docsim links`."""

from docsim.cli.options import Against, InputNames, Output
from docsim.errors import counted
from docsim.settings import EngineSettings, LargeSettings, LinkSettings


def links(
    inputs: InputNames,
    *,
    output: Output = None,
    against: Against = None,
    method: LinkSettings,
    common: LargeSettings,
    engine: EngineSettings,
) -> None:
    """List each document's most related documents: id, other_id, score, rank.

    \b
    Example: docsim links papers.jsonl.gz --top-links 5 --explain -o links.csv
    """
    from docsim.cli.session import Destination, command_job, on_engine, say_summary
    from docsim.linking.graph import link_schema
    from docsim.linking.pipeline import find_links

    to = Destination(output)
    with command_job(inputs, against, method, on_engine(common, engine), to.output(link_schema(False).names)) as job:
        if engine.engine == "spark":
            from docsim.spark.jobs import write_table_parts

            write_table_parts(job, engine, to.path)
        else:
            with to.open() as write:
                write(find_links(job, to.keep))
    to.show("links")
    say_summary(job.run, links_outcome(job.run.counts), to.path)


def links_outcome(counts: dict[str, int]) -> str:
    return f"{counted(counts['links'], 'link')} for {counted(counts['linked_documents'], 'document')}"
