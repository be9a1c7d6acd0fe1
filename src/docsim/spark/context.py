"""Starts Spark for a command, and words its failures."""

import os
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from docsim.errors import DocsimError, UsageError, needs_extra
from docsim.runtime import Run
from docsim.settings import EngineSettings

_LEAST_SPARK = (3, 5)
_NO_CONNECT = (
    "docsim cannot use Spark Connect: it runs on RDDs and accumulators, which a Connect session does not have. "
    "Use a classic session, or submit the job to the cluster with spark-submit."
)
_LARGE_BUFFERS = [("spark.buffer.size", str(1 << 20)), ("spark.shuffle.file.buffer", "256k")]
_ON_ONE_MACHINE = [
    ("spark.ui.enabled", "false"),
    # Java only moves bytes here, so its optimising compiler takes more time from the tasks than it saves.
    *((f"spark.{role}.defaultJavaOptions", "-XX:TieredStopAtLevel=1") for role in ("driver", "executor")),
    # Those bytes are packed already, and cross no network.
    *((f"spark.{kind}.compress", "false") for kind in ("shuffle", "shuffle.spill", "rdd")),
    ("spark.shuffle.checksum.enabled", "false"),
    ("spark.shuffle.sort.bypassMergeThreshold", "0"),  # That way writes each byte twice.
    ("spark.executorEnv.ARROW_DEFAULT_MEMORY_POOL", "system"),  # As in `tune_process`.
]


@contextmanager
def spark_context(engine: EngineSettings, executor_memory: int | None, run: Run) -> Iterator[Any]:
    if (engine.master or "").startswith("sc://") or "SPARK_CONNECT_MODE_ENABLED" in os.environ:
        raise UsageError(_NO_CONNECT)
    if "SPARK_REMOTE" in os.environ and not engine.master:  # Or the job would run on this machine instead.
        raise UsageError(f"SPARK_REMOTE is set, and no --master. {_NO_CONNECT}")
    version = spark_version("--engine spark")
    with needs_extra("spark", "--engine spark"):
        from py4j.protocol import Py4JError
        from pyspark import SparkConf, SparkContext
        from pyspark.errors import PySparkException
    is_submitted = "PYSPARK_GATEWAY_PORT" in os.environ
    conf = SparkConf().setAppName("docsim")
    if not is_submitted:
        _check_java(17 if version >= (4, 0) else 8)
        conf.setAll([("spark.ui.showConsoleProgress", "false"), ("spark.log.level", "OFF"), *_LARGE_BUFFERS])
        conf.setMaster(engine.master or f"local[{run.workers.threads}]")
        if conf.get("spark.master").startswith("local"):  # Nothing of such a run needs to be reached from outside.
            os.environ.setdefault("PYSPARK_PYTHON", sys.executable)
            os.environ.setdefault("SPARK_LOCAL_IP", "127.0.0.1")
            conf.setAll(_ON_ONE_MACHINE)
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


def spark_version(user: str) -> tuple[int, ...]:
    """PySpark's major and minor version. Raises if `user` cannot work with it."""
    with needs_extra("spark", user):
        import pyspark
    version = tuple(map(int, re.findall(r"\d+", pyspark.__version__)[:2]))
    if version < _LEAST_SPARK:
        raise UsageError(f"{user} needs PySpark 3.5 or later, and {pyspark.__version__} is installed.")
    if not hasattr(pyspark, "SparkContext"):
        raise UsageError(f"Only pyspark-client is installed. {_NO_CONNECT}")
    return version


def refuse_connect(frame: object) -> None:
    if type(frame).__module__.startswith("pyspark.sql.connect."):
        raise UsageError(_NO_CONNECT)


def _check_java(least: int) -> None:
    java = shutil.which("java", path=os.path.join(home, "bin") if (home := os.environ.get("JAVA_HOME")) else None)
    said = subprocess.run([java, "-version"], capture_output=True, text=True).stderr if java else ""
    version = re.search(r'version "(?:1\.)?(\d+)', said)
    if not version or int(version[1]) < least:
        raise UsageError(
            f"--engine spark needs Java {least} or later, and {f'Java {version[1]}' if version else 'none'} was "
            f"found. Install it (on Debian: apt install openjdk-17-jre-headless), or set JAVA_HOME."
        )
