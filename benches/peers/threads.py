"""What a second thread gains on large jobs and costs on small ones. The peer is nnbox on one."""

import json
from collections.abc import Iterator

from .harness import Ours, Row, clock, least, output
from .tables import table

NETWORK = "--target y --hidden 12 --trainer lm --epochs 5"
#: Each job's command and options. Those that fit are timed by their `seconds`.
JOBS = {
    "LM": ("train", f"{NETWORK} --validation 0"),
    "Cross-validation": ("cv", NETWORK),
    "Batch map": ("map", "--ignore y --grid 30x30 --mode batch --epochs 10"),
}
#: The rows of a large table to fit, and the least ratios that we accept on large and small jobs.
LARGE_ROWS, LARGE_FLOOR, SMALL_FLOOR = 200_000, 1.7, 0.9


def second_thread(ours: Ours) -> Iterator[Row]:
    def run(threads: int, *arguments: object) -> str:
        return output(ours.programs / "nnbox", *arguments, "--threads", threads)

    def computing(threads: int, *arguments: object) -> float:
        return float(json.loads(run(threads, *arguments, "--json"))["seconds"])

    for name, floor in [("tall", LARGE_FLOOR), ("small", SMALL_FLOOR)]:
        rows = table(name).whole().drop("class")
        to_fit = ours.table("fit", rows.head(LARGE_ROWS).to_dict())
        for job, (command, options) in JOBS.items():
            saving = [] if command == "cv" else ["-o", ours.scratch / f"{command}.nnbox"]
            arguments = [command, to_fit, *options.split(), *saving]
            one, two = (least(computing, threads, *arguments, budget=3) for threads in (1, 2))
            yield Row(f"{job}, {min(len(rows), LARGE_ROWS):,} rows", two, "one thread", one, floor)
        new, result = ours.table("new", rows.to_dict()), ours.scratch / "result.csv"
        arguments = ["predict", ours.scratch / "train.nnbox", new, "-o", result]
        one, two = (least(clock, run, threads, *arguments, budget=3) for threads in (1, 2))
        yield Row(f"`predict`, {len(rows):,} rows, whole process", two, "one thread", one, floor)
