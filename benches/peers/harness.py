"""What all comparisons share: running our programs, repeating a timing, and a row of results."""

import json
import math
import os
import subprocess
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from pathlib import Path
from time import perf_counter
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray
from threadpoolctl import threadpool_limits

Array = NDArray[np.floating[Any]]

HERE = Path(__file__).parent
#: We run on two threads unless a row says otherwise. A peer gets the better of these.
PEER_THREADS = (1, 2)
HEADER = "| Job | nnbox | Peer | Peer's time | Ratio | Floor | Goal | Notes |\n" + "|---" * 8 + "|"


class MissingPeer(Exception):
    """A peer that pip cannot supply is not installed."""


@dataclass
class Row:
    """One job's times in seconds, with the least ratio that we accept and the one we aim for."""

    job: str
    ours: float
    peer_name: str
    peer: float
    floor: float
    goal: float | None = None
    notes: str = ""
    #: Whether our answer is as good as the comparison requires.
    sound: bool = True

    def __str__(self) -> str:
        ratio = self.peer / self.ours
        shown = f"{ratio:.1f}×" if ratio < 20 else f"{ratio:.0f}×"
        if not (ratio >= self.floor and self.sound):
            shown += " **missed**"
        goal = f"{self.goal:g}×" if self.goal else ""
        times = duration(self.ours), self.peer_name, duration(self.peer)
        return f"| {' | '.join([self.job, *times, shown, f'{self.floor:g}×', goal, self.notes])} |"


def duration(seconds: float) -> str:
    """Three digits and a unit."""
    if math.isinf(seconds):
        return "never"
    units = [(1.0, "s"), (1e-3, "ms"), (1e-6, "µs"), (1e-9, "ns")]
    size, unit = next((pair for pair in units if seconds >= 0.9995 * pair[0]), units[-1])
    return f"{seconds / size:.3g} {unit}"


def clock(work: Callable[..., object], *arguments: object) -> float:
    """The seconds that one call takes."""
    start = perf_counter()
    work(*arguments)
    return perf_counter() - start


def least(measure: Callable[..., float], *arguments: object, budget: float = 1.0) -> float:
    """The least of up to seven measurements. No new one starts after `budget` seconds."""
    end = perf_counter() + budget
    times = [measure(*arguments)]
    while len(times) < 7 and perf_counter() < end:
        times.append(measure(*arguments))
    return min(times)


def best_threads(measure: Callable[..., float], *arguments: object) -> tuple[float, int]:
    """A peer's least time over its thread settings, and the setting that gave it."""
    results = []
    for threads in PEER_THREADS:
        with threadpool_limits(threads):
            results.append((least(measure, *arguments, budget=0.5), threads))
    return min(results)


def output(*command: object, env: Mapping[str, str] | None = None) -> str:
    """What a program prints. Its failure is an error that carries its message."""
    words = [str(word) for word in command]
    done = subprocess.run(
        words, capture_output=True, encoding="utf-8", env={**os.environ, **(env or {})}
    )
    if done.returncode:
        raise RuntimeError(f"{' '.join(words)} failed:\n{done.stderr}")
    return done.stdout


def numbered(prefix: str, matrix: NDArray[Any]) -> dict[str, NDArray[Any]]:
    """A matrix's columns under the names prefix0, prefix1 and so on."""
    return {f"{prefix}{index}": column for index, column in enumerate(matrix.T)}


@dataclass
class Ours:
    """Our side of a comparison: the built programs, and a folder for their files."""

    programs: Path
    scratch: Path

    @property
    def model(self) -> Path:
        """Where the last model was saved."""
        return self.scratch / "model.nnbox"

    def table(self, name: str, columns: Mapping[str, object]) -> Path:
        """Writes a CSV file whose numbers read back exactly."""
        path = self.scratch / f"{name}.csv"
        pl.DataFrame(columns).write_csv(path)
        return path

    def nnbox(self, *arguments: object) -> str:
        """What `nnbox` prints, on two threads."""
        return output(self.programs / "nnbox", *arguments, "--threads", 2)

    def summary(self, *arguments: object) -> dict[str, Any]:
        """What `nnbox` prints with `--json`."""
        return dict(json.loads(self.nnbox(*arguments, "--json")))

    def fit(self, command: str, table: Path, options: str, *more: object) -> dict[str, Any]:
        """The summary of the fastest of several runs of a command that saves a model."""
        summaries = []

        def seconds() -> float:
            summaries.append(
                self.summary(command, table, *options.split(), *more, "-o", self.model)
            )
            return float(summaries[-1]["seconds"])

        fastest = least(seconds)
        return next(summary for summary in summaries if summary["seconds"] == fastest)

    def epoch_seconds(self, table: Path, options: str) -> float:
        """The time of one fit on all rows, setting up included, divided by its epochs."""
        summary = self.fit("train", table, f"{options} --validation 0")
        return float(summary["seconds"] / summary["epochs"])

    def timer(self, job: str, table: Path, threads: int) -> float:
        """The seconds of a library call that the command line does not time."""
        env = {"RAYON_NUM_THREADS": str(threads)}
        return float(output(self.programs / "timer", job, table, env=env))
