"""The advisor's test error beside scikit-learn's, on a folder of tables.

`NAME.csv` has its target last. `NAME.splits.txt` has a line for each split, with the indices of its
test rows, counted from 0.
"""

import sys
import tempfile
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.compose import TransformedTargetRegressor
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.impute import SimpleImputer
from sklearn.neural_network import MLPRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from .harness import Ours

COLUMNS = ["nnbox", "Its estimate", "90% interval covers", "Seconds", "MLP", "Gradient boosting"]
REFERENCES = ["RealMLP", "Best published", "Floor", "Goal"]
#: For the usual benchmark tables. RealMLP is pytabkit 1.8's default on the first five splits.
KNOWN = {
    "concrete": (4.68, 4.12, 3.9, 3.4),
    "energy": (0.513, 0.42, 0.36, 0.28),
    "kin8nm": (0.0636, 0.06, 0.063, 0.059),
    "naval": (0.00017, 0.00074, 0.00005, 0.00001),
    "power-plant": (3.71, 3.19, 3.40, 3.15),
    "yacht": (0.645, 0.476, 0.32, 0.22),
}


def our_scores(ours: Ours, train: pd.DataFrame, test: pd.DataFrame) -> list[float]:
    """The test RMSE, the estimate of it, the interval's coverage and the seconds of training."""
    target = train.columns[-1]
    training, testing, answers = (ours.scratch / name for name in ("a.csv", "b.csv", "c.csv"))
    train.to_csv(training, index=False)
    test.to_csv(testing, index=False)
    summary = ours.summary("train", training, "--target", target, "-o", ours.model)
    ours.nnbox("predict", ours.model, testing, "--interval", 0.9, "-o", answers)
    predicted, low, high = pd.read_csv(answers).to_numpy().T[:3]
    truth = test[target].to_numpy()
    error = float(np.sqrt(np.mean((predicted - truth) ** 2)))
    covered = float(np.mean((low <= truth) & (truth <= high)))
    return [error, summary["estimate"]["rmse"], covered, summary["seconds"]]


def peer_scores(table: pd.DataFrame, is_test: pd.Series) -> list[float]:
    """The test RMSE of scikit-learn's MLP, with a scaled target, and of its gradient boosting."""
    x, y = pd.get_dummies(table.iloc[:, :-1], dtype=float), table.iloc[:, -1]
    mlp = MLPRegressor(max_iter=1000, random_state=0)
    scaled = make_pipeline(SimpleImputer(strategy="median"), StandardScaler(), mlp)
    peers = [
        TransformedTargetRegressor(scaled, transformer=StandardScaler()),
        HistGradientBoostingRegressor(random_state=0),
    ]
    gaps = [peer.fit(x[~is_test], y[~is_test]).predict(x[is_test]) - y[is_test] for peer in peers]
    return [float(np.sqrt(np.mean(gap**2))) for gap in gaps]


def main(programs: Path, folder: Path, names: list[str]) -> None:
    """Prints a row of means over the splits for each table, or for those that are named."""
    found = {path.name.removesuffix(".splits.txt"): path for path in folder.glob("*.splits.txt")}
    if not found:
        sys.exit(f"{folder} has no NAME.splits.txt")
    warnings.simplefilter("ignore", ConvergenceWarning)
    print("| " + " | ".join(["Table", *COLUMNS, *REFERENCES]) + " |")
    print("|---" * (1 + len(COLUMNS) + len(REFERENCES)) + "|")
    for name in sorted(name for name in found if not names or name in names):
        table, scores = pd.read_csv(folder / f"{name}.csv"), []
        for line in found[name].read_text().strip().splitlines():
            is_test = table.index.to_series().isin([int(row) for row in line.split()])
            with tempfile.TemporaryDirectory() as scratch:
                own = our_scores(Ours(programs, Path(scratch)), table[~is_test], table[is_test])
            scores.append(own + peer_scores(table, is_test))
        cells = [f"{value:.3g}" for value in (*np.mean(scores, axis=0), *KNOWN.get(name, ()))]
        cells += [""] * (len(COLUMNS) + len(REFERENCES) - len(cells))
        print("| " + " | ".join([name, *cells]) + " |", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3:])
