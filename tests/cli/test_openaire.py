import avro.datafile
import avro.io
import fastavro
import pytest

import docsim
from tests.conftest import run_cli


def optional(name, kind="string"):
    return {"name": name, "type": ["null", kind], "default": None}


NAMESPACE = "eu.dnetlib.iis.documentssimilarity.schemas"
AUTHOR = {
    "type": "record",
    "name": "eu.dnetlib.iis.importer.schemas.Author",
    "fields": [optional("name"), optional("surname"), optional("fullname")],
}
METADATA = {
    "type": "record",
    "name": f"{NAMESPACE}.DocumentMetadata",
    "fields": [
        {"name": "id", "type": "string"},
        optional("title"),
        optional("abstract"),
        optional("keywords", {"type": "array", "items": "string"}),
        optional("authors", {"type": "array", "items": AUTHOR}),
    ],
}


@pytest.fixture
def paths(tmp_path, papers):
    (tmp_path / "in").mkdir()
    records = [{**paper, "authors": [{"fullname": "A. Author"}]} for paper in papers] + [{"id": "empty"}]
    for number, part in enumerate([records[:4], [], records[4:]]):
        with (tmp_path / "in" / f"part-m-{number}.avro").open("wb") as file:
            fastavro.writer(file, METADATA, part, "snappy")
    for name in ("_SUCCESS", ".part-m-0.avro.crc"):
        (tmp_path / "in" / name).write_text("not data")
    return f"input_document={tmp_path / 'in'}", f"output_documents_similarity={tmp_path / 'out'}"


def read_links(folder):
    (part,) = folder.glob("*.avro")
    with avro.datafile.DataFileReader(part.open("rb"), avro.io.DatumReader()) as reader:
        links = list(reader)
    with part.open("rb") as file:
        reader = fastavro.reader(file)
        assert list(reader) == links
        assert reader.writer_schema["name"] == f"{NAMESPACE}.DocumentSimilarity"
        ids = [{"name": name, "type": "string"} for name in ("documentId", "otherDocumentId")]
        assert reader.writer_schema["fields"] == [*ids, optional("similarity", "float")]
    return [tuple(link.values()) for link in links]


def test_the_datastore_holds_the_presets_links(tmp_path, papers, paths):
    parameters = "removal_least_used=2", "tfidfTopnTermPerDocument=7", "similarityTopnDocumentPerDocument=2"
    run_cli("openaire", *paths, *parameters, "removal_rate=0.3", "threshold_num_of_vector_elems_length=3")
    expected = docsim.links(papers, preset="openaire", min_df=2, top_terms=7, top_links=2, max_df=0.3, min_terms=3)
    rows = [(row["id"], row["other_id"], pytest.approx(row["score"])) for row in expected.to_pylist()]
    assert read_links(tmp_path / "out") == rows != []


def test_defaults_and_an_empty_result_in_the_originals_names(tmp_path, paths, summary):
    done = run_cli("openaire", *paths, "parallel=1", "--summary", summary.path)
    assert read_links(tmp_path / "out") == [] and "Lower removal_least_used" in done.stderr
    expected = {
        "top_terms": 20,
        "top_links": 20,
        "max_df": 0.99,
        "min_df": 20,
        "min_terms": 2,
        "refine": False,
        "threads": 1,
    }
    assert expected.items() <= summary["settings"].items()


def test_properties_and_warnings(tmp_path, paths):
    lines = [
        "# job",
        paths[0],
        f"base : file://{tmp_path}",
        "output_documents_similarity ${base}/\\\n  out",
        "removal_least_used=50",
    ]
    (tmp_path / "job.properties").write_text("\n".join(lines))
    arguments = "removal_least_used=-1", "removal_rat=1", "mapredChildJavaOpts=-Xmx20g"
    done = run_cli("openaire", "--properties", tmp_path / "job.properties", *arguments)
    assert read_links(tmp_path / "out")
    assert "Did you mean 'removal_rate'" in done.stderr and "mapredChildJavaOpts limits memory to" in done.stderr


def test_only_earlier_links_are_replaced(tmp_path, paths):
    run_cli("openaire", *paths)
    run_cli("openaire", *paths, "removal_least_used=2")
    links = read_links(tmp_path / "out")
    (tmp_path / "in" / "part-m-9.avro").write_bytes(b"Obj\x01cut")
    with pytest.raises(docsim.InputError):
        run_cli("openaire", *paths)
    (tmp_path / "out" / "notes.txt").touch()
    with pytest.raises(docsim.UsageError, match="notes.txt"):
        run_cli("openaire", *paths)
    assert read_links(tmp_path / "out") == links != []
    assert sorted(path.name for path in tmp_path.iterdir()) == ["in", "out"]


@pytest.mark.parametrize(
    "parameter",
    ["sample=2", "parallel=0", "removal_rate=most", "input_document=", "input_document=${nowhere}", "loose"],
)
def test_bad_parameters_are_named(paths, parameter):
    with pytest.raises(docsim.UsageError, match=parameter.split("=")[0]):
        run_cli("openaire", *paths, parameter)
