import os
import shutil
import subprocess
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def surface() -> tuple[np.ndarray, np.ndarray]:
    """Rows of three inputs, and a smooth function of them."""
    X = np.random.default_rng(0).uniform(-1, 1, (300, 3))
    return X, np.sin(2 * X[:, 0]) + X[:, 1] * X[:, 2]


@pytest.fixture
def blobs() -> tuple[np.ndarray, np.ndarray]:
    """Three groups far apart, and each row's group."""
    group = np.arange(150) % 3
    centres = np.array([[0.0, 0.0], [10.0, 0.0], [0.0, 10.0]])
    return centres[group] + np.random.default_rng(1).normal(size=(150, 2)), group


@pytest.fixture
def kilns() -> tuple[pd.DataFrame, pd.Series]:
    """A frame with every kind of column, and a target that is linear in them."""
    rng, rows = np.random.default_rng(2), 240
    frame = pd.DataFrame(
        {
            "temp": rng.uniform(900, 1000, rows),
            "site": rng.choice(["EU", "NA", "APAC"], rows),
            "mould": pd.Categorical(rng.choice([7, 3, 5], rows)),
            "glazed": rng.random(rows) < 0.5,
            "hours": pd.array(rng.integers(1, 9, rows), dtype="Int64"),
            "pressure": 14.62,
            "serial": [f"K-{row}" for row in range(rows)],
            "fired": pd.date_range("2020-01-01", periods=rows),
        }
    )
    strength = (
        frame["temp"] / 10
        + frame["site"].map({"EU": 0, "NA": 5, "APAC": -5})
        + 4 * (frame["mould"] == 5)
        + 3 * frame["glazed"]
        + frame["hours"].astype(float)
    )
    return frame, strength.rename("strength")


@pytest.fixture
def command(tmp_path: Path) -> Callable[[str], str]:
    """Runs the command line in the test's folder, and gives what it prints."""
    program = os.environ.get("NNBOX") or shutil.which("nnbox")
    assert program, "set NNBOX to the nnbox program, or run `cargo xtask check`"

    def run(words: str) -> str:
        done = subprocess.run([program, *words.split()], cwd=tmp_path, capture_output=True)
        assert done.returncode == 0, done.stderr.decode()
        return done.stdout.decode()

    return run
