"""`related` over HTTP while records are added: `python -m benchmarks.serve_adding [--rate 300] [--seconds 60]`.

Requests are due at a fixed rate, and each one's time counts from when it was due, so a stall cannot hide.
"""

import argparse
import asyncio
import re
import shutil
import subprocess
import time
from itertools import islice
from urllib.parse import quote

import numpy as np
import orjson
import psutil

from benchmarks.data import DATA, read_records, text_of, work_file
from benchmarks.grow import corpus
from benchmarks.timing import docsim, measure, print_header, print_row

_CONNECTIONS = 16


async def ask(connection: tuple[asyncio.StreamReader, asyncio.StreamWriter], address: str) -> tuple[bool, bytes]:
    reader, writer = connection
    writer.write(f"GET {address} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())
    head = await reader.readuntil(b"\r\n\r\n")
    return head.startswith(b"HTTP/1.1 200"), await reader.readexactly(
        int(re.search(rb"content-length: (\d+)", head)[1])
    )


async def load(port: int, ids: list[str], rate: float) -> tuple[list[float], int, float]:
    """Each request's seconds, the failed ones, and the seconds of all."""
    waiting, seconds, failed, started = iter(enumerate(ids)), [], 0, time.perf_counter()

    async def client() -> None:
        nonlocal failed
        connection = await asyncio.open_connection("127.0.0.1", port)
        for number, id in waiting:
            due = started + number / rate
            await asyncio.sleep(due - time.perf_counter())
            is_good, body = await ask(connection, f"/api/related?id={quote(id, safe='')}")
            seconds.append(time.perf_counter() - due)
            failed += not (is_good and b'"explanation"' in body)
        connection[1].close()

    await asyncio.gather(*(client() for _ in range(_CONNECTIONS)))
    return seconds, failed, time.perf_counter() - started


def own_megabytes(server: psutil.Process) -> str:
    """Of all its processes, less the mapped files, which are the system's cache."""
    sizes = [process.memory_info() for process in (server, *server.children(recursive=True))]
    return f"{sum(size.rss - size.shared for size in sizes) >> 20:,}"


async def main(rate: int, duration: int, index: str | None) -> None:
    folder, extra = work_file("served"), work_file("extra.jsonl")
    if index:
        shutil.copytree(index, folder)
    else:
        measure(docsim("index", "build", corpus(18), "-o", folder))
    ids = [record["id"] for record in read_records(corpus(18)) if len(text_of(record)) > 200]
    ids = [ids[row] for row in np.random.default_rng(0).permutation(len(ids))[: rate * duration + 1000]]
    news = islice((one for one in read_records(DATA / "reuters21578.jsonl.gz") if len(text_of(one)) > 500), 1000)
    extra.write_bytes(b"".join(orjson.dumps(record) + b"\n" for record in news))
    with subprocess.Popen(docsim("serve", folder, "--port", 0), stderr=subprocess.PIPE, text=True) as server:
        try:
            port = int(next(found for line in server.stderr if (found := re.search(r":(\d+)/", line)))[1])
            await asyncio.sleep(15)  # Until every worker is up.
            await load(port, ids[:1000], rate)
            loading, memory = asyncio.create_task(load(port, ids[1000:], rate)), []
            for sixth in range(6):
                memory.append(own_megabytes(psutil.Process(server.pid)))
                if sixth == 3:
                    adding = subprocess.Popen(docsim("index", "add", folder, extra), stderr=subprocess.DEVNULL)
                await asyncio.sleep(duration / 6)
            seconds, failed, took = await loading
            memory.append(own_megabytes(psutil.Process(server.pid)))
            about = orjson.loads((await ask(await asyncio.open_connection("127.0.0.1", port), "/api/info"))[1])
            assert (adding.wait(), about["segments"]) == (0, 2)
        finally:
            server.terminate()
    shutil.rmtree(folder)
    print_header("Requests a second", "Median, ms", "99th percentile, ms", "Errors", "MB, every 10 s")
    print_row(
        f"{len(seconds) / took:.0f}", *np.round(1000 * np.percentile(seconds, [50, 99]), 1), failed, ", ".join(memory)
    )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rate", type=int, default=300)
    parser.add_argument("--seconds", type=int, default=60)
    parser.add_argument("--index", help="An index of the grown corpus to copy, instead of building one.")
    arguments = parser.parse_args()
    asyncio.run(main(arguments.rate, arguments.seconds, arguments.index))
