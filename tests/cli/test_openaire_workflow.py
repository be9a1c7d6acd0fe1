"""`docsim openaire` among the other parts of OpenAIRE's workflow."""

import getpass

import avro.datafile
import avro.io
import fastavro
import pytest

import docsim
from tests.cli.test_openaire import paths, read_links  # noqa: F401
from tests.conftest import run_cli

PROPERTIES = """
masterNode=head
nameNode=hdfs://${masterNode}:8020
jobTracker=${masterNode}:8021
queueName=default
oozieLauncherQueueName=launchers
oozie.wf.application.path=${nameNode}/user/${user.name}/app
sparkExecutorMemory=7G
workingDir=${mine}/${user.name}
output_documents_similarity=${workingDir}/out
output_report_root_path=$UNDEFINED$
remove_sideproducts=false
load_filterTerms_calcTfidf_filter_ship_ranked=false
ds_removal_least_used=2
"""


@pytest.fixture
def arguments(paths, tmp_path):  # noqa: F811
    return "openaire", *paths, f"output_report_root_path={tmp_path / 'reports'}"


def read_report(folder):
    (part,) = folder.glob("*.avro")
    with avro.datafile.DataFileReader(part.open("rb"), avro.io.DatumReader()) as reader:
        schema = reader.datum_reader.writers_schema
        assert schema.fullname == "eu.dnetlib.iis.common.schemas.ReportEntry"
        assert schema.fields_dict["type"].type.fullname == "eu.dnetlib.iis.common.schemas.ReportEntryType"
        return list(reader)


def test_the_clusters_names_are_accepted_in_silence(tmp_path, arguments, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "job.properties").write_text(PROPERTIES)
    done = run_cli(*arguments[:2], "--properties", "job.properties", f"mine={tmp_path}")
    assert "Warning" not in done.stderr and read_links(tmp_path / getpass.getuser() / "out")
    assert not (tmp_path / "$UNDEFINED$").exists()
    with pytest.raises(docsim.InputError, match="For HDFS, begin each path with"):
        run_cli("openaire", "--properties", "job.properties", "mine=/m", "input_document=/share/absent")


def test_the_report_counts_the_links_of_the_last_good_run(tmp_path, arguments):
    folder, key = tmp_path / "reports" / "document_similarity", "processing.documentSimilarity.docDocReference"
    run_cli(*arguments)
    assert read_report(folder) == [{"key": key, "type": "COUNTER", "value": "0"}]
    run_cli(*arguments, "removal_least_used=2")
    expected = [{"key": key, "type": "COUNTER", "value": str(len(read_links(tmp_path / "out")))}]
    assert read_report(folder) == expected and expected[0]["value"] != "0"
    (tmp_path / "in" / "part-m-9.avro").write_bytes(b"Obj\x01cut")
    with pytest.raises(docsim.InputError):
        run_cli(*arguments)
    assert read_report(folder) == expected and list(folder.parent.iterdir()) == [folder]


def test_the_report_replaces_nothing_else(tmp_path, arguments):
    run_cli(*arguments, "output_report_relative_path=other")
    (part,) = (tmp_path / "reports" / "other").glob("*.avro")
    with part.open("rb") as file:
        schema = fastavro.reader(file).writer_schema
    with part.open("wb") as file:
        fastavro.writer(file, schema, [{"key": "processing.citationMatching", "type": "COUNTER", "value": "7"}])
    with pytest.raises(docsim.UsageError, match="is not a report of document similarity"):
        run_cli(*arguments, "output_report_relative_path=other")
    assert read_report(part.parent)[0]["value"] == "7"
    for relative in ("../in", "../out", "../out/report", ".."):
        with pytest.raises(docsim.UsageError, match="must not be, or hold"):
            run_cli(*arguments, f"output_report_relative_path={relative}")
