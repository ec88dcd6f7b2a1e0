"""Latency of `tabgauge serve` under concurrent clients, each asking about one row at a time.

    python benchmarks/server.py RUN [--clients 8] [--seconds 60] [--route predict]

The server and the clients share this machine. A client sends its next request as soon as it has
an answer. An error is any answer but the one that the row got when it was sent alone.
"""

import argparse
import json
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.client import HTTPConnection, HTTPException
from itertools import cycle
from urllib.parse import urlencode

import numpy as np

ROWS = 40


def ask(connection: HTTPConnection, path: str, body: bytes | None = None) -> tuple[int, bytes]:
    connection.request("POST" if body else "GET", path, body, {"Content-Type": "application/json"})
    response = connection.getresponse()
    return response.status, response.read()


def known_bodies(connection: HTTPConnection) -> list[bytes]:
    """Requests for some training rows of each part."""

    def get(path: str, **query):
        return json.loads(ask(connection, f"/page/{path}?{urlencode(query)}")[1])

    bodies = []
    for part in get("run")["parts"]:
        for listed in get("starts", part=part)[:ROWS]:
            start = get("start", part=part, number=listed["number"])
            recipes = {"recipes": [start["recipe"]]} if start["recipe"] else {}
            bodies.append(json.dumps({"rows": [start["row"]], **recipes}).encode())
    return bodies


def client(port: int, path: str, cases: list[tuple[bytes, bytes]], end: float):
    """Each request's seconds, and the count of errors."""
    seconds, errors = [], 0
    with closing(HTTPConnection("127.0.0.1", port)) as connection:
        for body, expected in cycle(cases):
            if (start := time.perf_counter()) > end:
                break
            try:
                errors += ask(connection, path, body) != (200, expected)
            except (OSError, HTTPException):
                errors += 1
                connection.close()
            seconds.append(time.perf_counter() - start)
    return seconds, errors


def measure(port: int, path: str, clients: int, duration: float) -> None:
    with closing(HTTPConnection("127.0.0.1", port)) as connection:
        cases = [(body, ask(connection, path, body)[1]) for body in known_bodies(connection)]
    for count, length in ((1, min(duration, 3)), (clients, duration)):
        end = time.perf_counter() + length
        with ThreadPoolExecutor(count) as threads:
            started = [
                threads.submit(client, port, path, cases[at:] + cases[:at], end)
                for at in range(count)
            ]
        seconds, errors = zip(*(each.result() for each in started), strict=True)
        times = 1e3 * np.concatenate(seconds)
        print(
            f"{path}, {count} client(s) for {length:g} s: {len(times):,} requests, "
            f"{sum(errors)} errors, median {np.median(times):.1f} ms, "
            f"99th percentile {np.quantile(times, 0.99):.1f} ms"
        )


@contextmanager
def served(run):
    """The port of a server for this run, once it is ready."""
    command = [sys.executable, "-m", "tabgauge", "serve", run, "--port", "0"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            line = server.stderr.readline()
            if not (port := re.search(r"127\.0\.0\.1:(\d+)", line)):
                sys.exit(line + server.stderr.read())
            # A full pipe would stop the server.
            ThreadPoolExecutor(1).submit(sys.stderr.writelines, server.stderr)
            yield int(port[1])
        finally:
            server.terminate()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("run")
    parser.add_argument("--clients", type=int, default=8)
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--route", choices=["predict", "explain"], default="predict")
    options = parser.parse_args()
    with served(options.run) as port:
        measure(port, f"/{options.route}", options.clients, options.seconds)


if __name__ == "__main__":
    main()
