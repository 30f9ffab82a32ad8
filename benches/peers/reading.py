"""Reading a CSV file into columns, beside pandas and polars."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
import polars as pl

from .harness import Ours, Row, clock, least, numbered


def tables(ours: Ours) -> Iterator[Row]:
    rng = np.random.default_rng(0)
    for rows, columns in [(1_000_000, 10), (2_000, 2_000)]:
        numbers = numbered("x", rng.normal(0, 100, (rows, columns - 1)).round(4))
        table = ours.table("table", numbers | {"kind": rng.choice(["new", "used", "worn"], rows)})
        job = f"Read {rows:,} × {columns:,}"
        one, two = (ours.timer("read", table, threads) for threads in (1, 2))
        yield Row(f"{job}, one thread", one, "pandas", least(clock, pd.read_csv, table), 1)
        yield Row(f"{job}, two threads", two, "polars", least(clock, pl.read_csv, table), 0.5)
