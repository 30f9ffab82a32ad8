"""Reading a file into columns, beside pandas and polars."""

import gzip
from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl

from .harness import MissingPeer, Ours, Row, clock, least, numbered
from .tables import SHAPES
from .tables import table as shaped_table


def tables(ours: Ours) -> Iterator[Row]:
    rng = np.random.default_rng(0)
    for rows, columns in [(1_000_000, 10), (2_000, 2_000)]:
        numbers = numbered("x", rng.normal(0, 100, (rows, columns - 1)).round(4))
        table = ours.table("table", numbers | {"kind": rng.choice(["new", "used", "worn"], rows)})
        job = f"Read {rows:,} × {columns:,}"
        one, two = (ours.timer("read", table, threads) for threads in (1, 2))
        yield Row(f"{job}, one thread", one, "pandas", least(clock, pd.read_csv, table), 1, 2)
        yield Row(f"{job}, two threads", two, "polars", least(clock, pl.read_csv, table), 1, 2)


def breadth(ours: Ours) -> Iterator[Row]:
    path = ours.scratch / "table.csv"
    for name in SHAPES:
        shaped_table(name).whole().write_csv(path)
        yield _beside_both(ours, str(shaped_table(name)), path)

    tall = shaped_table("tall").whole()
    ids = pl.format("part {}", pl.int_range(pl.len()).shuffle(0)).alias("id")
    tall.head(500_000).select(ids, "x0", "x1", "x2", "y").write_csv(path)
    yield _beside_both(ours, "500,000 rows with a text id", path)
    rows = tall.head(200_000)
    rows.select(pl.col(pl.Float64) / 7).write_csv(path)
    yield _beside_both(ours, "200,000 rows of 17-digit numbers", path)
    rows.write_csv(path, quote_style="always")
    yield _beside_both(ours, "200,000 rows, all quoted", path)
    rows.write_csv(path, separator=";", decimal_comma=True)
    yield _beside_both(ours, "200,000 rows, decimal commas", path, ";", ",")
    packed = path.with_suffix(".csv.gz")
    packed.write_bytes(gzip.compress(rows.write_csv().encode(), 1))
    yield _beside_both(ours, "200,000 rows, gzip", packed)

    if not (find_spec("fastexcel") and find_spec("xlsxwriter")):
        raise MissingPeer("fastexcel and XlsxWriter")
    book = path.with_suffix(".xlsx")
    tall.head(20_000).write_excel(book)
    seconds, peer = ours.timer("read", book, 2), least(clock, pl.read_excel, book)
    yield Row("Read 20,000 rows, .xlsx", seconds, "polars with fastexcel", peer, 1, 2)


def _beside_both(ours: Ours, what: str, path: Path, separator: str = ",", mark: str = ".") -> Row:
    peers = {
        "polars": partial(pl.read_csv, path, separator=separator, decimal_comma=mark == ","),
        "pandas": partial(pd.read_csv, path, sep=separator, decimal=mark),
    }
    peer, name = min((least(clock, read, budget=0.4), name) for name, read in peers.items())
    return Row(f"Read {what}", ours.timer("read", path, 2), name, peer, 1, 2)
