"""`GET /api/related` on arXiv: `python -m benchmarks.serve [--old PYTHON] [--index DIR] [--seconds 5] [--rounds 3]`.

First the highest sustained rate, from clients that each ask again as soon as they have an answer. Then the time of a
request, alone and while long checks run. Each server has its defaults, and is asked for no id twice. With `--old`, the
two versions take turns on an index that the old one built, and must give the same links.
"""

import argparse
import http.client
import re
import selectors
import shutil
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, contextmanager
from statistics import median
from typing import NamedTuple
from urllib.parse import quote

import numpy as np
import orjson
import psutil

from benchmarks.data import arxiv, text_of, work_file
from benchmarks.timing import print_header, print_row, run_once

_CONNECTIONS = 16
_REQUESTS_PER_CONNECTION = 100  # Then it connects again, so that no worker keeps all the clients.
_PACE = 50  # Requests a second, when their times are measured.
_CHECKS, _CHECK_CHARACTERS = 2, 200_000
_LENGTH = re.compile(rb"content-length: (\d+)")


class Server(NamedTuple):
    process: psutil.Process
    port: int
    ids: Iterator[str]

    def next_address(self) -> str:
        return f"/api/related?id={quote(next(self.ids), safe='')}"

    def cpu_seconds(self) -> float:
        return sum(sum(one.cpu_times()[:2]) for one in (self.process, *self.process.children(recursive=True)))

    def connect(self) -> http.client.HTTPConnection:
        return http.client.HTTPConnection("127.0.0.1", self.port)


@contextmanager
def serving(python: str, index: object, ids: list[str]) -> Iterator[Server]:
    command = [python, "-m", "docsim", "serve", str(index), "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            port = int(next(found for line in process.stderr if (found := re.search(r":(\d+)/", line)))[1])
            server, before = Server(psutil.Process(process.pid), port, iter(ids)), -1.0
            ask(server.connect(), "/api/health")
            while (now := server.cpu_seconds()) - before > 0.05:  # Until every worker is up.
                before = now
                time.sleep(1)
            yield server
        finally:
            process.terminate()


def ask(connection: http.client.HTTPConnection, address: str, body: bytes | None = None) -> bytes:
    connection.request("POST" if body else "GET", address, body, {"Content-Type": "application/json"} if body else {})
    answer = connection.getresponse()
    assert answer.status == 200, answer.read()
    return answer.read()


def highest_rate(server: Server, seconds: float) -> tuple[float, float, float]:
    """Answers a second, and the milliseconds of CPU that one costs the server and this client."""
    waiting, answers = selectors.DefaultSelector(), 0

    def send(connection: socket.socket) -> None:
        connection.sendall(f"GET {server.next_address()} HTTP/1.1\r\nHost: localhost\r\n\r\n".encode())

    def connect() -> None:
        connection = socket.create_connection(("127.0.0.1", server.port))
        waiting.register(connection, selectors.EVENT_READ, (bytearray(), iter(range(1, _REQUESTS_PER_CONNECTION))))
        send(connection)

    started, theirs, ours = time.perf_counter(), server.cpu_seconds(), time.process_time()
    for _ in range(_CONNECTIONS):
        connect()
    while waiting.get_map():
        for (connection, _, _, (answer, left)), _ in waiting.select():
            answer += (part := connection.recv(1 << 17))
            assert part, "The server closed a connection."
            if (head := answer.find(b"\r\n\r\n")) < 0 or len(answer) < head + 4 + int(_LENGTH.search(answer)[1]):
                continue
            assert answer.startswith(b"HTTP/1.1 200"), answer
            answer.clear()
            answers, goes_on = answers + 1, time.perf_counter() < started + seconds
            if goes_on and next(left, None):
                send(connection)
                continue
            waiting.unregister(connection)
            connection.close()
            if goes_on:
                connect()
    rate, ours = answers / (time.perf_counter() - started), time.process_time() - ours
    return rate, 1000 * (server.cpu_seconds() - theirs) / answers, 1000 * ours / answers


def paced_times(server: Server, seconds: float) -> list[float]:
    """Each counts from when the request was due, so a stall cannot hide. Each connects anew, to any worker."""

    def timed(due: float, address: str) -> float:
        ask(server.connect(), address)
        return 1000 * (time.perf_counter() - due)

    started, times = time.perf_counter(), []
    with ThreadPoolExecutor(_CONNECTIONS) as clients:
        for number in range(int(seconds * _PACE)):
            time.sleep(max((due := started + number / _PACE) - time.perf_counter(), 0))
            times.append(clients.submit(timed, due, server.next_address()))
    return [one.result() for one in times]


def beside_checks(server: Server, seconds: float, text: str) -> tuple[list[float], list[float]]:
    """The milliseconds of each request, and the seconds of each check."""
    has_ended, checks = threading.Event(), []

    def keep_checking(body: bytes) -> None:
        while not has_ended.is_set():
            started = time.perf_counter()
            ask(server.connect(), "/api/check", body)
            checks.append(time.perf_counter() - started)

    with ThreadPoolExecutor(_CHECKS) as clients:
        checking = [clients.submit(keep_checking, orjson.dumps({"text": text})) for _ in range(_CHECKS)]
        try:
            times = paced_times(server, seconds)
        finally:
            has_ended.set()
    for one in checking:
        one.result()
    return times, checks


def links_of(server: Server, ids: list[str]) -> list[object]:
    """Without the explanations, from which junk has been taken out on purpose."""
    connection = server.connect()
    return [ask(connection, f"/api/related?explain=false&id={quote(id, safe='')}") for id in ids]


def main(old: str | None, index: str | None, seconds: float, rounds: int) -> None:
    lines = arxiv().read_bytes().splitlines()
    records = [orjson.loads(lines[row]) for row in np.random.default_rng(0).permutation(len(lines))]
    ids, text = [record["id"] for record in records], "\n\n".join(map(text_of, records[-1000:]))[:_CHECK_CHARACTERS]
    del lines, records
    pythons = ({"old": old} if old else {}) | {"new": sys.executable}
    with ExitStack() as stack:
        if index is None:
            index = str(work_file("served"))
            stack.callback(shutil.rmtree, index, ignore_errors=True)
            run_once([old or sys.executable, "-m", "docsim", "index", "build", str(arxiv()), "-o", index])
        servers = {name: stack.enter_context(serving(python, index, ids)) for name, python in pythons.items()}
        links = [links_of(server, ids[-100:]) for server in servers.values()]
        assert links[0] == links[-1], "The two versions give different links."

        turns = [[highest_rate(server, seconds) for server in servers.values()] for _ in range(rounds)]
        print_header("Version", "Requests a second", "Times the first", "Server's CPU, ms", "Client's CPU, ms")
        figures = np.median(turns, axis=0)
        for name, (rate, theirs, ours) in zip(servers, figures, strict=True):
            print_row(name, f"{rate:,.0f}", f"{rate / figures[0, 0]:.2f}", f"{theirs:.2f}", f"{ours:.2f}")

        print_header("Version", "Beside", "Median, ms", "99th percentile, ms", "Longest, ms", "A check, s")
        for name, server in servers.items():
            print_row(name, "nothing", *np.percentile(paced_times(server, seconds / 2), [50, 99, 100]).round(1), "")
            times, checks = beside_checks(server, seconds, text)
            beside = f"{_CHECKS} checks of {len(text):,} characters"
            print_row(name, beside, *np.percentile(times, [50, 99, 100]).round(1), f"{median(checks):.1f}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--old", metavar="PYTHON", help="A Python that has the version to compare with.")
    parser.add_argument("--index", help="An index of arXiv that both versions can read, instead of building one.")
    parser.add_argument("--seconds", type=float, default=5, help="Of each measurement.")
    parser.add_argument("--rounds", type=int, default=3, help="Of measuring the rate. The median is shown.")
    main(**vars(parser.parse_args()))
