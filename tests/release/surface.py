"""What users can rely on, found through the public entry points alone, so that it can be asked of any release.

To record a release, run this in a clone with a Python that has that release installed:
`python -m tests.release.surface > tests/fixtures/surface-VERSION.txt`.
"""

import base64
import inspect
import json
import re
import tempfile
import warnings
from collections import defaultdict
from contextlib import chdir
from functools import partial
from itertools import pairwise
from pathlib import Path

import fastavro
import pyarrow.parquet as pq
from fastapi.testclient import TestClient
from typer.main import get_command

import docsim
from docsim.cli.main import app
from docsim.web.app import Site, create_app
from tests.conftest import EXAMPLE, read_jsonl, run_cli, write_jsonl

PAPERS = read_jsonl(EXAMPLE)
ID, TEXT = PAPERS[0]["id"], PAPERS[0]["abstract"]
# With a copy, every result has a row and every list in a report has an item.
RECORDS = [*PAPERS, {**PAPERS[0], "id": "copy"}]
MANUSCRIPT = f"{TEXT}\nReferences\nNg 2020.\n"
TRUTH = [{"a": ID, "b": "copy"}]


def collect_surface():
    """A set of (subject, fact). Facts are worded so that whatever a later release adds leaves them true."""
    with tempfile.TemporaryDirectory() as folder, chdir(folder), warnings.catch_warnings(action="ignore"):
        write_jsonl(Path("papers.jsonl"), RECORDS)
        write_jsonl(Path("truth.jsonl"), TRUTH)
        Path("manuscript.txt").write_text(MANUSCRIPT)
        with docsim.Index.build(RECORDS, "index") as index:
            parts = _names(), _options(), _results(index), _flags(), _outputs(), _openaire(), _api(), _page()
            return {(subject, fact) for part in parts for subject, facts in part for fact in facts}


def as_text(surface):
    subjects = defaultdict(list)
    for subject, fact in sorted(surface):
        subjects[subject].append(f"  {fact}\n")
    return "".join(f"{subject}\n{''.join(facts)}" for subject, facts in subjects.items())


def from_text(text):
    surface, subject = set(), None
    for line in text.splitlines():
        if line.startswith(" "):
            surface.add((subject, line.strip()))
        else:
            subject = line
    return surface


def _shown(value):
    """As JSON, in which a subclass of int, float or str looks like the plain value."""
    return json.dumps(value)


def _keys(value, path=""):
    if isinstance(value, dict):
        for key, item in value.items():
            yield f"key {path}.{key}"
            yield from _keys(item, f"{path}.{key}")
    elif isinstance(value, list):
        for item in value:
            yield from _keys(item, f"{path}[]")


def _columns(schema):
    return [f"column {place:2} {field.name}: {field.type}" for place, field in enumerate(schema, 1)]


def _signature(function):
    for place, parameter in enumerate(inspect.signature(function).parameters.values(), 1):
        if parameter.kind in (parameter.VAR_POSITIONAL, parameter.VAR_KEYWORD):
            continue
        if parameter.kind != parameter.KEYWORD_ONLY:
            yield f"position {place} {parameter.name}"
        if parameter.kind != parameter.POSITIONAL_ONLY:
            yield f"keyword {parameter.name}"
        if parameter.default is not parameter.empty:
            yield f"keyword {parameter.name} = {_shown(parameter.default)}"


def _names():
    yield "docsim", [f"has {name}" for name in ("__version__", "spark") if hasattr(docsim, name)]
    for module in (docsim, docsim.spark):
        yield module.__name__, [f"exports {name}" for name in module.__all__]
        for name in module.__all__:
            subject, value = f"{module.__name__}.{name}", getattr(module, name)
            if isinstance(value, type) and issubclass(value, BaseException):
                yield subject, [f"is a {base.__name__}" for base in value.__mro__[1:-2]]
            elif callable(value):
                yield subject, _signature(value)
    with docsim.Index("index") as index:
        yield "docsim.Index", [f"has {name}" for name in dir(index) if not name.startswith("_")]
        for name, method in inspect.getmembers(index, inspect.ismethod):
            if not name.startswith("_"):
                yield f"docsim.Index.{name}", _signature(method)
            elif name.endswith("__"):
                yield "docsim.Index", [f"has {name}"]


def _options():
    """A signature does not show what `**options` takes, so the name of every flag is tried as a keyword."""
    defaults = {one.name: one.default for _, command in _commands() for one in command.params if _is_flag(one)}
    functions = "links", "duplicates", "novelty", "phrases", "dedupe", "read"
    changed = docsim.Index.build(RECORDS, "changed")
    calls = {
        **{name: partial(getattr(docsim, name), RECORDS) for name in functions},
        "Index.build": partial(docsim.Index.build, RECORDS, "built"),
        "Index.add": partial(changed.add, RECORDS[:1]),
        "Index.compact": changed.compact,
        "spark.links": partial(_without_a_cluster, docsim.spark.links),
        "spark.duplicates": partial(_without_a_cluster, docsim.spark.duplicates),
    }
    for name, call in calls.items():
        facts = [f"keyword {keyword}" for keyword, value in defaults.items() if _takes(call, keyword, value)]
        # If it took any keyword at all, the facts above would say nothing.
        yield f"docsim.{name}", facts + ["refuses unknown keywords"] * (not _takes(call, "unheard_of", None))


def _takes(call, keyword, value):
    try:
        call(**{keyword: value})
    except (TypeError, docsim.UsageError):
        return False
    return True


def _without_a_cluster(function, **options):
    """Keywords are checked before the data, so a complaint about the data means that they were taken."""
    try:
        function(None, **options)
    except docsim.UsageError as error:
        if "DataFrame" not in str(error):
            raise


def _results(index):
    links = docsim.links(RECORDS)
    tables = {
        "links()": links,
        "links(explain=True)": docsim.links(RECORDS, explain=True),
        "duplicates()": docsim.duplicates(RECORDS),
        "duplicates(verify=False)": docsim.duplicates(RECORDS, verify=False),
        "novelty()": docsim.novelty(RECORDS),
        "phrases()": docsim.phrases(RECORDS),
        "phrases(id=)": docsim.phrases(RECORDS, id=ID),
        "dedupe()": docsim.dedupe(RECORDS),
        "read()": docsim.read(RECORDS),
        "Index.related()": index.related(id=ID),
        "Index.related(explain=True)": index.related(TEXT, explain=True),
    }
    for name, table in tables.items():
        yield f"result of docsim.{name}", _columns(table.schema)
    reports = {
        "compare()": docsim.compare(TEXT, MANUSCRIPT),
        "evaluate()": docsim.evaluate(links, TRUTH),
        "Index.check()": index.check(MANUSCRIPT),
        "Index.info()": index.info(),
        "Index.document()": index.document(ID),
        "Index.add()": index.add(RECORDS[:1]),
    }
    for name, report in reports.items():
        yield f"result of docsim.{name}", _keys(report)


def _commands(command=None, path=()):
    command = command or get_command(app)
    yield path, command
    for name, child in getattr(command, "commands", {}).items():
        yield from _commands(child, (*path, name))


def _is_flag(parameter):
    return parameter.param_type_name == "option"


def _flags():
    for path, command in _commands():
        facts = [flag for flag in ("-h", "--help") if "Usage:" in run_cli(*path, flag).stdout]
        for place, argument in enumerate((one for one in command.params if not _is_flag(one)), 1):
            traits = {"": True, " may be left out": not argument.required, " may be repeated": argument.nargs == -1}
            facts += [f"argument {place}{trait}" for trait, holds in traits.items() if holds]
        for flag in filter(_is_flag, command.params):
            facts += _flag_facts(flag)
        yield " ".join(["$ docsim", *path]), facts


def _flag_facts(flag):
    name = next(name for name in flag.opts if name.startswith("--"))
    usage = name if flag.is_flag else f"{name} VALUE"
    yield usage if flag.required else f"{usage} = {_shown(flag.default)}"
    yield from (f"{name} is also {other}" for other in flag.opts if other != name)
    yield from (f"{name} is undone by {other}" for other in flag.secondary_opts)
    if flag.multiple:
        yield f"{name} may be repeated"
    if flag.envvar:
        yield f"{name} is also ${flag.envvar}"


def _summary(*arguments):
    run_cli(*arguments, "--summary", "summary.json")
    return json.loads(Path("summary.json").read_text())


def _outputs():
    runs = {
        "links": "papers.jsonl -o links.parquet",
        "duplicates": "papers.jsonl -o duplicates.parquet --groups groups.parquet",
        "dedupe": "papers.jsonl -o dedupe.parquet --removed removed.parquet --review review.parquet",
        "novelty": "papers.jsonl -o novelty.parquet",
        "phrases": "papers.jsonl -o phrases.parquet",
        "convert": "papers.jsonl -o convert.parquet",
        "related": "index manuscript.txt -o related.parquet",
        "check": "index manuscript.txt",
        "index build": "papers.jsonl -o other",
        "index add": "other manuscript.txt",
        "index remove": "other copy",
        "index compact": "other",
    }
    commands = {" ".join(path): command for path, command in _commands()}
    for name, line in runs.items():
        arguments = line.split()
        if any("--summary" in one.opts for one in commands[name].params):
            yield f"$ docsim {name} --summary", _keys(_summary(*name.split(), *arguments))
        else:
            run_cli(*name.split(), *arguments)
        for flag, file in pairwise(arguments):
            if file.endswith(".parquet"):
                yield f"$ docsim {name} {flag}", _columns(pq.read_schema(file))
    reports = {
        "check": "index manuscript.txt",
        "compare": "manuscript.txt manuscript.txt",
        "evaluate": "links.parquet --truth truth.jsonl",
        "index info": "index",
    }
    for name, line in reports.items():
        yield f"$ docsim {name} --json", _keys(json.loads(run_cli(*name.split(), *line.split(), "--json").stdout))


def _openaire():
    """An unknown parameter only warns, so each is known by what it changes."""
    run_cli("convert", "papers.jsonl", "-o", "metadata.avro")
    run = partial(_summary, "openaire", "input_document=metadata.avro", "output_documents_similarity=similarity")
    plain = run("--threads", 2)
    yield "$ docsim openaire --summary", _keys(plain)
    with next(Path("similarity").glob("*.avro")).open("rb") as file:
        schema = fastavro.reader(file).writer_schema
    columns = [f"column {place} {one['name']}: {_shown(one['type'])}" for place, one in enumerate(schema["fields"], 1)]
    yield "$ docsim openaire input_document= output_documents_similarity=", [f"writes {schema['name']}", *columns]
    parameters = """
        tfidfTopnTermPerDocument=7 similarityTopnDocumentPerDocument=3 removal_rate=0.5 removal_least_used=2
        threshold_num_of_vector_elems_length=3 sample=0.9 parallel=1
    """
    for parameter in parameters.split():
        before, after = plain["settings"], run("--threads", 2, parameter)["settings"]
        changed = [name for name in before if before[name] != after[name]]
        yield (
            "$ docsim openaire",
            [f"{parameter} turns {name} from {before[name]} to {after[name]}" for name in changed],
        )
    try:  # The limit that a valid size gives depends on the machine.
        run("mapredChildJavaOpts=-Xmxmuch")
    except docsim.UsageError:
        yield "$ docsim openaire", ["mapredChildJavaOpts=-Xmxmuch is refused"]


def _client(**site):
    return TestClient(create_app(Site(str(Path("index").absolute()), str(Path.cwd()), **site)), "http://localhost")


def _api():
    client = _client()
    schema = client.get("/openapi.json").json()
    for path, methods in schema["paths"].items():
        for method, operation in methods.items():
            facts = [
                _field(one["in"], one["name"], one["schema"], one["required"])
                for one in operation.get("parameters", [])
            ]
            if "requestBody" in operation:
                model = operation["requestBody"]["content"]["application/json"]["schema"]["$ref"].rpartition("/")[2]
                body = schema["components"]["schemas"][model]
                required = body.get("required", [])
                facts += [_field("body", name, one, name in required) for name, one in body["properties"].items()]
            yield f"{method.upper()} {path}", [fact for some in facts for fact in some]
    answers = [
        client.get("/api/health"),
        client.get("/api/info"),
        client.get("/api/documents", params={"q": "coral"}),
        client.get("/api/document", params={"id": ID}),
        client.get("/api/related", params={"id": ID}),
        client.post("/api/related", json={"text": TEXT}),
        client.post("/api/check", json={"text": MANUSCRIPT}),
        client.post("/api/compare", json={"a": TEXT, "b": MANUSCRIPT}),
        client.get("/api/document", params={"id": "unheard-of"}),
        client.post("/api/compare", json={}),
    ]
    for answer in answers:
        yield _route(answer), [f"answers {answer.status_code} with {key}" for key in _keys(answer.json())]


def _field(place, name, schema, is_required):
    yield f"{place} {name}"
    if not is_required:
        yield f"{place} {name} = {_shown(schema.get('default'))}"


def _route(answer):
    return f"{answer.request.method} {answer.request.url.path}"


def _page():
    """The page has no schema, so a field is known by this: the answer is another without it."""
    client, guarded = _client(), _client(token="secret")
    upload = base64.urlsafe_b64encode(TEXT.encode()).decode()
    requests = [
        (client, "GET /", {"q": "coral"}),
        (client, "GET /document", {"id": ID}),
        (client, "GET /check", {}),
        (client, "POST /check", {"text": MANUSCRIPT, "exclude": "copy", "skip_references": "on"}),
        (client, "POST /check", {"file_name": "manuscript.txt", "file": upload}),
        (client, "GET /compare", {"id": ID, "other_id": "copy"}),
        (client, "POST /compare", {"a": TEXT, "b": MANUSCRIPT}),
        (guarded, "POST /sign-in", {"token": "secret", "target": "/check"}),
        *((client, f"GET /static/{name}", {}) for name in ("docsim.css", "docsim.js", "icon.svg")),
    ]
    for asked, route, fields in requests:
        whole = _ask(asked, route, fields)
        needed = [
            name for name in fields if _ask(asked, route, {n: v for n, v in fields.items() if n != name}) != whole
        ]
        yield route, [f"answers {whole[0]}", *(f"field {name}" for name in needed)]
    # A page that exists would start a process in the background.
    yield "GET /duplicates", [f"answers {_ask(client, 'GET /duplicates', {'page': 0})[0]} to page=0"]


def _ask(client, route, fields):
    method, path = route.split()
    answer = client.request(method, path, follow_redirects=False, **{"params" if method == "GET" else "data": fields})
    # A form shows what was sent to it, even a field that had no effect.
    return answer.status_code, answer.headers.get("location"), re.sub(r"(?s)<form.*?</form>", "", answer.text)


if __name__ == "__main__":
    print(as_text(collect_surface()), end="")
