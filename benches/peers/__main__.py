"""Runs the chosen comparisons, and prints each result as a row of a Markdown table."""

import argparse
from pathlib import Path
from tempfile import TemporaryDirectory

from threadpoolctl import threadpool_info

from . import (
    breadth_unsupervised,
    estimators,
    first_order,
    levenberg_marquardt,
    maps,
    minimax,
    prediction,
    reading,
    threads,
)
from .harness import HEADER, MissingPeer, Ours

COMPARISONS = {
    "lm-iteration": levenberg_marquardt.per_iteration,
    "lm-accuracy": levenberg_marquardt.to_accuracy,
    "adam": first_order.adam,
    "digits": first_order.digits,
    "perceptron": first_order.perceptron,
    "predict-bulk": prediction.in_bulk,
    "predict-row": prediction.one_row,
    "predict-csv": prediction.whole_process,
    "maps": maps.batch,
    "maps-online": maps.online,
    "counter-propagation": maps.counter_propagation,
    "minimax": minimax.games,
    "reading": reading.tables,
    "shapes-reading": reading.breadth,
    "shapes-predict": prediction.breadth,
    "shapes-unsupervised": breadth_unsupervised.jobs,
    "threads": threads.second_thread,
    "python-batches": estimators.batches,
    "python-perceptrons": estimators.perceptrons,
    "python-fann": estimators.beside_fann,
    "python-lm": estimators.levenberg_marquardt,
    "python-predict": estimators.predictions,
    "python-frames": estimators.frames,
    "python-streams": estimators.streams,
    "python-projections": estimators.projections,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="cargo xtask bench --peers")
    parser.add_argument("programs", type=Path, help="the folder that holds nnbox and timer")
    parser.add_argument("names", nargs="*", help="run the comparisons whose names start so")
    arguments = parser.parse_args()
    for start in arguments.names:
        if not any(name.startswith(start) for name in COMPARISONS):
            parser.error(f"no comparison {start!r}; there are: {', '.join(COMPARISONS)}")

    pools = [pool for pool in threadpool_info() if pool["user_api"] == "blas"]
    for pool in pools:
        owner, kernel = Path(pool["filepath"]).parent.name, pool.get("architecture", "")
        print(f"BLAS in {owner}: {pool['internal_api']} {pool['version']} {kernel}")
    print(f"\n{HEADER}")
    for name, compare in COMPARISONS.items():
        if name.startswith(tuple(arguments.names) or ""):
            with TemporaryDirectory() as scratch:
                try:
                    for row in compare(Ours(arguments.programs, Path(scratch))):
                        print(row, flush=True)
                except MissingPeer as missing:
                    print(f"| {name} | | | | | | | skipped: needs {missing} |", flush=True)


if __name__ == "__main__":
    main()
