"""A format is one record in one list, and a plan can be read in another process."""

import multiprocessing
from concurrent.futures import ProcessPoolExecutor

import pytest

import docsim
from docsim.reading.format import Format, batched, opens_with
from docsim.reading.formats import FORMATS
from docsim.reading.inputs import read_plan
from docsim.reading.lines import text_lines
from docsim.reading.plan import plan_reading
from docsim.reading.source import ReadReport
from docsim.runtime.run import Run
from docsim.settings import InputSettings
from tests.conftest import EXAMPLE, run_cli


def cards(stream, source):
    for number, line in enumerate(text_lines(stream, source), 1):
        yield number, dict(zip(("id", "title"), line.removeprefix("CARD ").strip().split(" ", 1), strict=True))


def write_cards(file, records):
    file.writelines(f"CARD {record.fields['id']} {record.fields['title']}\n".encode() for record in records)


@pytest.fixture
def with_cards():
    FORMATS.insert(
        0, Format("cards", ".cards", batched(cards), recognise=opens_with("CARD "), write_records=write_cards)
    )
    yield
    del FORMATS[0]


def test_a_new_format_is_found_recognised_read_and_written(with_cards, tmp_path, papers):
    run_cli("convert", EXAMPLE, "-o", tmp_path / "all.cards")
    titles = [{name: paper[name] for name in ("id", "title")} for paper in papers]
    assert docsim.links(tmp_path) == docsim.links(titles)
    assert docsim.read((tmp_path / "all.cards").rename(tmp_path / "all.txt")) == docsim.read(titles)


def read_elsewhere(plan):
    report = ReadReport()
    return [records.table for records in read_plan(plan, report)], report


def test_a_plan_goes_to_another_process_and_its_report_comes_back(tmp_path):
    (tmp_path / "a.jsonl").write_text('{"id": "a", "title": "One"}\n{broken\n')
    plan = plan_reading({"data": [tmp_path / "a.jsonl", EXAMPLE]}, InputSettings(skip_bad=True), Run(1))
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        tables, report = pool.submit(read_elsewhere, plan).result()
    assert (tables, report) == read_elsewhere(plan)
    assert (report.counts["read"], report.counts["skipped_bad"], len(report.files)) == (13, 1, 2)
    assert "a.jsonl, line 2" in report.warnings[0]
