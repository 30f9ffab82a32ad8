"""Kohonen maps and counter-propagation, beside the NumPy batch map and R's kohonen package."""

import io
import shutil
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl
from sklearn.datasets import load_digits, load_wine

from . import som
from .harness import (
    HERE,
    PEER_THREADS,
    MissingPeer,
    Ours,
    Row,
    best_threads,
    clock,
    duration,
    least,
    numbered,
    output,
)


def _prepare(ours: Ours, name: str) -> tuple[som.Matrix, som.Matrix, int, Path, Path]:
    """A workload's rows, starting units and side, and the first two as files."""
    generate, side = som.WORKLOADS[name]
    data = generate()
    init = som.initial_codebook(data, side)
    return (
        data,
        init,
        side,
        ours.table(name, numbered("x", data)),
        ours.table("init", numbered("x", init)),
    )


def _fit(ours: Ours, table: Path, init: Path, side: int, options: str) -> dict[str, Any]:
    schedule = f"--grid {side}x{side} --radius {side / 4}:{som.FINAL_SIGMA} --scale none"
    return ours.fit("map", table, f"{schedule} {options}", "--init", init)


def batch(ours: Ours) -> Iterator[Row]:
    for name, floor, goal in [("S1", 1.3, 2), ("S2", 2, 4), ("S3", 2, 5), ("S4", 2, 4)]:
        data, init, side, table, init_table = _prepare(ours, name)
        options = f"--mode batch --epochs {som.EPOCHS} --topology"
        hexagonal, seconds = (
            _fit(ours, table, init_table, side, f"{options} {topology}")["seconds"] / som.EPOCHS
            for topology in ("hex", "rect")
        )
        units = pl.read_csv(
            io.StringIO(ours.nnbox("inspect", ours.model, "--weights")), infer_schema_length=None
        )

        train = partial(som.train_numpy, data, init, side)
        searches = [partial(som.bmu_numpy, threads=threads) for threads in PEER_THREADS]
        peer, peer_name = min(
            (min(least(clock, train, search) for search in searches), "NumPy"),
            (best_threads(clock, train, som.bmu_faiss)[0], "NumPy with faiss"),
        )
        error = som.quantisation_error(data, units.to_numpy().astype("float32"))
        excess = error / som.quantisation_error(data, train(searches[-1])) - 1
        notes = f"quantisation error {error:.4g} ({excess:+.2%}); hexagonal {duration(hexagonal)}"
        job = f"Batch map epoch, {name}: {len(data):,} × {data.shape[1]} on {side}×{side}"
        yield Row(job, seconds, peer_name, peer / som.EPOCHS, floor, goal, notes, excess <= 0.01)


def _kohonen(*arguments: object) -> list[float]:
    """The numbers that kohonen.R prints."""
    probe = "cat(requireNamespace('kohonen', quietly = TRUE))"
    if not shutil.which("Rscript") or output("Rscript", "-e", probe) != "TRUE":
        raise MissingPeer("R and its kohonen package")
    return [float(word) for word in output("Rscript", HERE / "kohonen.R", *arguments).split()]


def online(ours: Ours) -> Iterator[Row]:
    for name, epochs in [("S1", 20), ("S2", 2)]:
        data, _, side, table, init = _prepare(ours, name)
        (peer,) = _kohonen("online", table, init, side, epochs)
        summary = _fit(ours, table, init, side, f"--mode online --topology rect --epochs {epochs}")
        seconds = summary["seconds"] / epochs
        notes = f"{len(data) / seconds:,.0f} rows a second"
        yield Row(f"Online map epoch, {name}", seconds, "R kohonen", peer / epochs, 5, notes=notes)


def counter_propagation(ours: Ours) -> Iterator[Row]:
    for name, load, side, wanted in [
        ("digits", load_digits, 20, 0.97),
        ("wine", load_wine, 6, 0.95),
    ]:
        x, labels = load(return_X_y=True)
        table = ours.table(name, numbered("x", x) | {"class": labels})
        # R leaves scaling to its user. Pixels share one unit, and do best as they are.
        scaled = x if name == "digits" else (x - x.mean(0)) / x.std(0)
        for_r = ours.table("scaled", numbered("x", scaled) | {"class": labels})
        peer, peer_accuracy = _kohonen("xyf", for_r, side)
        options = "--target class --model cpn --task classify --folds 5"
        summaries = [ours.summary("cv", table, *options.split()) for _ in range(5)]
        seconds, accuracy = min((run["seconds"], run["accuracy"]) for run in summaries)
        notes = f"accuracy {accuracy:.1%}, R {peer_accuracy:.1%}"
        job = f"Counter-propagation, five folds of {name}"
        yield Row(job, seconds, "R `xyf`", peer, 20, notes=notes, sound=accuracy >= wanted)
