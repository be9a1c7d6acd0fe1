"""Ignored text, and the cleaner as a whole. The samples are model-written."""

import pickle
import random
import re
import textwrap

import pyarrow as pa
import pytest

import docsim
from docsim.overlap.leaving_out import Cleaner, read_ignored
from docsim.overlap.passages import compare_texts
from docsim.records import SCHEMA, Query, as_queries
from docsim.runtime import Run
from docsim.settings import InputSettings, LeaveOutSettings, TextSettings
from docsim.text.analyser import Analyser
from docsim.writing.guard import guarding, report_file

TASK = (
    "Write an essay of about one thousand words on the well-known decline of the herring fishery, and explain on the "
    "other hand why some harbours recovered within a generation"
)
TEMPLATE = f"Field report\n{TASK}.\n1. What did you measure?\nMethods\nStudent name:\n"
OWN = "Gulls nested on the breakwater, where volunteers counted eggs every morning"
MORE = "Storms later scattered driftwood across seven northern beaches"
ANALYSER = Analyser(TextSettings())
CLEANER = Cleaner(ANALYSER, [Query.of(TEMPLATE)], skip_quotes=True, skip_references=True)
REFERENCES = "References\nAsh, J. (2019). “Silt in small harbours”. Coastal Studies, 12(3), 45–67."


def left_out(query):
    query = Query.of(query) if isinstance(query, str) else query
    cleaned = CLEANER.clean(query)
    assert list(map(len, cleaned.query.fields)) == list(map(len, query.fields))
    return [(one["reason"], query.text[one["start"] : one["end"]]) for one in cleaned.left_out]


VARIANTS = [
    TASK,
    TASK.upper(),
    textwrap.fill(TASK, 30),
    TASK.replace(",", " –").replace("well-known", "wellknown"),
    TASK.replace("thousand", "thou-\nsand").replace("generation", "gener-\r\nation"),
    TASK.replace("one thousand", "1,500").replace("explain", "then say").replace("some ", ""),
    TASK.replace("Write", "Compose").replace("generation", "decade"),
    TASK.replace("e", "е"),
    TASK.replace("herring", "<i>herring</i>"),
]


@pytest.mark.parametrize("task", VARIANTS)
def test_ignored_text_is_found(task):
    assert left_out(f"{OWN}. {task}. {MORE}.") == [("ignored", task)]


def test_short_lines_count_only_where_they_stand_alone():
    text = f"FIELD REPORT\nStudent name: Ann Ash\nWhat did you\nmeasure? {OWN}.\n## 2. Methods\n{MORE}."
    assert [text for _, text in left_out(text)] == ["FIELD REPORT\nStudent name", "What did you\nmeasure", "2. Methods"]
    assert left_out("Our field report has methods, and on the other hand the herring fishery has none.") == []
    assert left_out(f"{OWN}, by the usual\nmethods.") == []


def test_a_repetitive_text_takes_no_long_time():
    cleaner = Cleaner(ANALYSER, [Query.of("yes no " * 2000)])
    assert cleaner.clean(Query.of("yes no " * 2000)).query.text.strip() == ""


def test_offsets_count_in_the_joined_fields():
    query = Query(("Field report", f"{OWN}.\n{REFERENCES}", "", f"He said “{MORE}” in wіnter."))
    assert left_out(query) == [("ignored", "Field report"), ("references", REFERENCES), ("quoted", f"“{MORE}”")]
    [word] = pickle.loads(pickle.dumps(CLEANER)).clean(query).disguised
    assert query.text[word["start"] : word["end"]] == "wіnter"


def test_no_run_and_no_tag_reaches_across_a_blank():
    text = "Gulls nested “the tide keeps no appointments” storms scattered"
    for other in (text, "Gulls nested, storms scattered"):
        assert compare_texts(text, other, ANALYSER, CLEANER)["covered"] == 0
    text = f"If a <b {MORE} “one, two and three” x=1 > c"
    assert compare_texts(text, MORE, ANALYSER, CLEANER)["other_covered"] == 1


def test_a_warning_says_when_most_is_left_out():
    warnings = []
    Cleaner(ANALYSER, skip_quotes=True).clean(Query.of(f"“{OWN}”, he said.", "essay"), warnings.append)
    assert warnings == ["89% of essay was left out (quoted: 89%), and was not checked."]


@pytest.mark.parametrize(
    "options", [{}, {"ignored": [Query.of(TEMPLATE)]}, {"skip_quotes": True, "skip_references": True}]
)
def test_a_table_is_cleaned_as_its_records_are(options):
    cleaner, chance = Cleaner(ANALYSER, **options), random.Random(2)
    parts = [
        *VARIANTS,
        *[OWN, MORE] * 9,
        "Methods",
        "Student name: Al",
        f"'{OWN}'",
        f"> {MORE}",
        REFERENCES,
        "a\u200bb",
    ]

    def field():
        return chance.choice([". ", "\n"]).join(chance.choices(parts, k=chance.randrange(3))) or None

    rows = [{"id": str(n), "title": field(), "keywords": [field() or "x", "y"], "text": field()} for n in range(150)]
    table = pa.RecordBatch.from_pylist(rows, SCHEMA).slice(3)
    cleaned, counts = cleaner.clean_table(table)
    expected = list(map(cleaner.clean, as_queries(table)))
    assert (cleaned.schema, as_queries(cleaned)) == (SCHEMA, [one.query for one in expected])
    assert counts.pop("disguised_records") == sum(bool(one.disguised) for one in expected)
    assert sum(counts.values()) == sum(span["end"] - span["start"] for one in expected for span in one.left_out)


def test_what_ignore_takes(tmp_path):
    def read(ignore, run=None):
        found = read_ignored(LeaveOutSettings(ignore=ignore), InputSettings(text_column="notiz"), run or Run(1))
        return [query.text for query in found]

    (task := tmp_path / "task.txt").write_text(TASK)
    (records := tmp_path / "old.csv").write_text(f"id,notiz\na,{MORE}\nb,Gulls\n")
    assert read(task) == read(str(task)) == read(TASK) == [TASK]
    assert read([records, OWN]) == [MORE, "Gulls", OWN]
    (other := tmp_path / "other.csv").write_text(f"title\n{MORE}\n")
    assert read(other) == [MORE]
    for missing in ("task.docx", "my task.pdf", "templates/task", "task", tmp_path / "a b"):
        with pytest.raises(docsim.InputError, match="no such file"):
            read(missing)
    with pytest.raises(docsim.UsageError, match="not int"):
        read([3])
    with guarding(run := Run(1), report_file(task)), pytest.raises(docsim.DocsimError, match="input and an output"):
        read(task, run)
    task.write_text("")
    run = Run(1)
    assert read(task, run) == []
    assert (run.warnings[-1], run.counts) == (f"{task} has no text, so nothing is ignored for it.", {})


def test_collections_see_through_disguise():
    text = f"{OWN}. {MORE}."
    records = [{"id": "a", "text": text}, {"id": "b", "text": re.sub("(?<=o)(?=r)", "\u200b", text.replace("e", "е"))}]
    with pytest.warns(docsim.DocsimWarning, match="1 record had look-alike"):
        assert docsim.duplicates(records)["score"].to_pylist() == [1]
    with pytest.warns(docsim.DocsimWarning, match="1 record had look-alike"):
        assert docsim.novelty(records)["novelty"].to_pylist() == [0, 0]
