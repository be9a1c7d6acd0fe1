"""Input and output on S3, against a SeaweedFS server on loopback."""

import gzip
import io
import json
import os
import shutil
import socket
import subprocess
import time
from contextlib import ExitStack
from pathlib import Path

import pyarrow.parquet as pq
import pytest
from pyarrow import fs

import docsim
from docsim.reading import file_systems
from docsim.reading.remote import locate
from tests.conftest import EXAMPLE, run_cli, run_process, write_jsonl

pytestmark = pytest.mark.xdist_group("s3")


def free_ports(count):
    with ExitStack() as stack:
        sockets = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [one.getsockname()[1] for one in sockets]


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    if not shutil.which("weed") and not os.environ.get("DOCSIM_TEST_ALL"):
        pytest.skip("SeaweedFS is not installed")
    root, names = tmp_path_factory.mktemp("s3"), ("s3", "master", "volume", "filer")
    user = {"name": "user", "credentials": [{"accessKey": "user", "secretKey": "secret"}], "actions": ["Admin"]}
    anyone = {"name": "anonymous", "actions": ["Read:public", "List:public"]}
    (root / "users.json").write_text(json.dumps({"identities": [user, anyone]}))
    ports = dict(zip([f"{name}.port{kind}" for name in names for kind in ("", ".grpc")], free_ports(8), strict=True))
    options = {"dir": root, "ip": "127.0.0.1", "s3.config": root / "users.json", "s3.port.iceberg": 0, **ports}
    options |= {"master.telemetry": "false", "master.volumeSizeLimitMB": 64, "volume.max": 50, "master.peers": "none"}
    arguments = ["weed", "server", "-s3", *(f"-{name}={value}" for name, value in options.items())]
    with (
        pytest.MonkeyPatch.context() as patch,
        subprocess.Popen(arguments, cwd=root, stderr=subprocess.DEVNULL) as process,
    ):
        try:
            settings = {"ENDPOINT_URL_S3": f"http://127.0.0.1:{ports['s3.port']}", "EC2_METADATA_DISABLED": "true"}
            settings |= {"ACCESS_KEY_ID": "user", "SECRET_ACCESS_KEY": "secret", "REGION": "us-east-1"}
            for name, value in settings.items():
                patch.setenv(f"AWS_{name}", value)
            while process.poll() is None:
                with socket.socket() as probe:
                    if probe.connect_ex(("127.0.0.1", ports["s3.port"])) == 0:
                        break
                time.sleep(0.1)
            system = fs.S3FileSystem(endpoint_override=settings["ENDPOINT_URL_S3"], allow_bucket_creation=True)
            system.create_dir("bucket")
            system.create_dir("public")
            yield system
        finally:
            process.kill()


class Bucket:
    def __init__(self, system):
        self.system = system

    def __setitem__(self, key, content):
        with self.system.open_output_stream(f"bucket/{key}", compression=None) as stream:
            stream.write(content)

    def under(self, folder):
        found = self.system.get_file_info(fs.FileSelector(f"bucket/{folder}", recursive=True))
        return {info.base_name: self.system.open_input_file(info.path).read() for info in found if info.is_file}


@pytest.fixture
def bucket(server):
    return Bucket(server)


def test_files_folders_and_patterns_in_and_a_table_out(bucket, papers, tmp_path):
    bucket["in/a b.jsonl.gz"] = gzip.compress(write_jsonl(tmp_path / "a.jsonl", papers[:7]).read_bytes())
    pq.write_table(docsim.read(papers[7:]), "bucket/in/deep/b.parquet", filesystem=bucket.system)
    bucket["in/_notes.csv"] = b"not, records"
    expected = docsim.links(EXAMPLE)
    assert docsim.links("s3://bucket/in/") == expected
    assert docsim.links([Path("s3://bucket/in/*.gz"), Path("s3a://bucket/in/deep/b.parquet")]) == expected
    outputs = "-o", "s3://user:secret@bucket/out/links.parquet", "--summary", "s3://bucket/out/run.json"
    assert "written to s3://bucket/out/links.parquet" in run_cli("links", "s3://bucket/in", *outputs).stderr
    written = bucket.under("out")
    assert written.keys() == {"links.parquet", "run.json"}
    assert pq.read_table(io.BytesIO(written["links.parquet"])) == expected
    assert b"s3://bucket/in/deep/b.parquet" in written["run.json"]
    assert len(docsim.Index.build("s3://bucket/in", tmp_path / "index")) == 12


def test_a_failed_run_or_upload_leaves_the_old_object(bucket, monkeypatch):
    bucket["failing/links.csv"] = b"old"
    bucket["failing/in.jsonl"] = EXAMPLE.read_bytes() + b"{broken\n"
    before = bucket.under("failing")
    with pytest.raises(docsim.InputError, match="s3://bucket/failing/in.jsonl, line 13"):
        run_cli("links", "s3://bucket/failing/in.jsonl", "-o", "s3://bucket/failing/links.csv")

    class Unreadable(io.BytesIO):
        def read(self, size):
            if self.tell():
                raise OSError("the disk went away")
            return super().read(size)

    monkeypatch.setattr(Path, "open", lambda *_: Unreadable(b"the first half"))
    with pytest.raises(OSError, match="went away"):
        locate("s3://bucket/failing/links.csv").upload(EXAMPLE)
    assert bucket.under("failing") == before


def test_a_datastore_is_replaced_and_nothing_else_is(bucket, tmp_path):
    run_cli("convert", EXAMPLE, "-o", "s3://bucket/metadata/part-0.avro")
    arguments = "openaire", "input_document=s3://bucket/metadata", "removal_least_used=2"
    run_cli(*arguments, f"output_documents_similarity={tmp_path / 'out'}")
    for links in (1, 20):
        run_cli(
            *arguments, "output_documents_similarity=s3://bucket/links", f"similarityTopnDocumentPerDocument={links}"
        )
    assert bucket.under("links") == {path.name: path.read_bytes() for path in (tmp_path / "out").iterdir()}
    bucket["links/thesis.txt"] = b"mine"
    with pytest.raises(docsim.UsageError, match="is not replaced"):
        run_cli(*arguments, "output_documents_similarity=s3://bucket/links")


def test_errors_name_the_place_and_hide_the_password(bucket):
    with pytest.raises(docsim.InputError, match="s3://bucket/nothing.csv: no such file or folder"):
        docsim.links("s3://bucket/nothing.csv")
    with pytest.raises(docsim.InputError, match="Cannot read s3://bucket/x.csv") as refused:
        docsim.links("s3://user:hunter2@bucket/x.csv")
    assert "hunter2" not in str(refused.value)
    with pytest.raises(docsim.UsageError, match="no such bucket"):
        run_cli("links", EXAMPLE, "-o", "s3://other/links.csv")
    with pytest.raises(docsim.UsageError, match="must be on a local disk"):
        docsim.Index.build(EXAMPLE, "s3://bucket/index")


@pytest.mark.parametrize("key", [None, "stale"])
def test_a_public_bucket_needs_no_credentials(server, bucket, key, tmp_path):
    with server.open_output_stream("public/in/a.jsonl") as stream:
        stream.write(EXAMPLE.read_bytes())
    bucket["private/a.jsonl"] = EXAMPLE.read_bytes()
    kept = ("AWS_ENDPOINT_URL_S3", "AWS_EC2_METADATA_DISABLED")
    environment = {name: value for name, value in os.environ.items() if name in kept or not name.startswith("AWS_")}
    environment |= {"HOME": str(tmp_path)} | ({"AWS_ACCESS_KEY_ID": key, "AWS_SECRET_ACCESS_KEY": key} if key else {})
    done = run_process("convert", "s3://public/in", "-o", tmp_path / "a.parquet", env=environment)
    assert done.returncode == 0, done.stderr
    assert pq.read_table(tmp_path / "a.parquet")["id"] == docsim.read(EXAMPLE)["id"]
    refused = run_process("convert", "s3://bucket/private/a.jsonl", "-o", tmp_path / "b.parquet", env=environment)
    assert refused.returncode == 2 and "ACCESS_DENIED" in refused.stderr


def test_a_role_is_used_where_an_unsigned_request_is_refused(bucket, monkeypatch):
    bucket["role/a.jsonl"] = EXAMPLE.read_bytes()
    monkeypatch.setattr(file_systems, "_CREDENTIALS", ())  # They are then found only by Amazon's library, as a role is.
    assert len(docsim.read("s3://bucket/role?region=us-east-1")) == 12


def test_urls_are_told_from_paths():
    assert [str(locate(url)) for url in ("gs://b/x/", "hdfs:///x/y", "hdfs://node:8020/x?user=me", "s3:/b/x")] == [
        "gs://b/x",
        "hdfs://default/x/y",
        "hdfs://node:8020/x",
        "s3://b/x",
    ]
    assert [locate(name) for name in ("file:///data/x", "notes:/x", "C://x")] == [
        Path("/data/x"),
        Path("notes:/x"),
        Path("C://x"),
    ]
    with pytest.raises(docsim.UsageError, match="https:// is not supported"):
        locate("https://example.org/x.csv")
