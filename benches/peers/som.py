"""Seeded workloads for Kohonen maps on a square grid, and a tuned NumPy batch map."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import faiss
import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csc_array
from sklearn.datasets import load_digits
from threadpoolctl import ThreadpoolController

Matrix = NDArray[np.float32]
Indices = NDArray[np.intp]
Search = Callable[[Matrix, Matrix], Indices]

EPOCHS = 10
FINAL_SIGMA = 0.5
_POOLS = ThreadpoolController()


def digits() -> Matrix:
    """1797 x 64 handwritten digits scaled to [0, 1]."""
    return np.ascontiguousarray(load_digits().data / 16, dtype=np.float32)


def cytometry(seed: int = 0) -> Matrix:
    """200,000 x 16: 24 Gaussian populations of unequal size with on/off markers."""
    rng = np.random.default_rng(seed)
    centres = 4.0 * (rng.random((24, 16)) < 0.35) + rng.normal(0, 0.5, (24, 16))
    spreads = rng.uniform(0.2, 0.7, (24, 16))
    label = rng.choice(24, 200_000, p=rng.dirichlet(np.ones(24)))
    return rng.normal(centres[label], spreads[label]).astype(np.float32)


def manifold(seed: int = 0) -> Matrix:
    """20,000 x 256: a curved 5-dimensional manifold plus a little noise."""
    rng = np.random.default_rng(seed)
    clean = np.tanh(rng.normal(size=(20_000, 5)) @ rng.normal(0, 0.5, (5, 256)))
    return rng.normal(clean, 0.05).astype(np.float32)


def colours(seed: int = 0) -> Matrix:
    """100,000 x 3 uniform RGB colours."""
    return np.random.default_rng(seed).random((100_000, 3), dtype=np.float32)


#: Name -> (generator, side of the map).
WORKLOADS: dict[str, tuple[Callable[[], Matrix], int]] = {
    "S1": (digits, 20),
    "S2": (cytometry, 20),
    "S3": (manifold, 30),
    "S4": (colours, 50),
}


def initial_codebook(data: Matrix, side: int, seed: int = 0) -> Matrix:
    """One randomly chosen sample per node."""
    return data[np.random.default_rng(seed).choice(len(data), side * side, replace=False)]


def sigmas(side: int) -> list[float]:
    """Gaussian width in grid units for each epoch, decaying geometrically."""
    return list(np.geomspace(side / 4, FINAL_SIGMA, EPOCHS))


def bmu_numpy(data: Matrix, codebook: Matrix, threads: int) -> Indices:
    """Best-matching units by cache-sized sgemm and argmin, one data slice per thread."""
    weights = np.vstack([-2 * codebook.T, (codebook * codebook).sum(axis=1)])
    rows = max(64, data.shape[1] * 2, 2**17 // len(codebook))
    best = np.empty(len(data), dtype=np.intp)

    def scan(thread: int) -> None:
        padded = np.ones((rows, len(weights)), dtype=np.float32)  # The ones add |w|^2.
        scores = np.empty((rows, len(codebook)), dtype=np.float32)
        for start in range(thread * rows, len(data), threads * rows):
            n = min(rows, len(data) - start)
            padded[:n, :-1] = data[start : start + n]
            np.matmul(padded[:n], weights, out=scores[:n])
            scores[:n].argmin(axis=1, out=best[start : start + n])

    with _POOLS.limit(limits=1, user_api="blas"), ThreadPoolExecutor(threads) as pool:
        list(pool.map(scan, range(threads)))
    return best


def bmu_faiss(data: Matrix, codebook: Matrix) -> Indices:
    """Best-matching units by faiss's exact flat index."""
    index = faiss.IndexFlatL2(codebook.shape[1])
    index.add(codebook)
    return np.asarray(index.search(data, 1)[1].ravel())


def train_numpy(data: Matrix, init: Matrix, side: int, search: Search) -> Matrix:
    """Kohonen's batch map: search, sum per node, then smooth the sums over the grid.

    The Gaussian is separable, so the nodes x nodes product is taken one axis at a time.
    """
    codebook = init.copy()
    ones, columns = np.ones(len(data), dtype=np.float32), np.arange(len(data) + 1)
    gaps = np.subtract.outer(np.arange(side), np.arange(side)) ** 2
    for sigma in sigmas(side):
        best = search(data, codebook)
        members = csc_array((ones, best, columns), shape=(len(init), len(data)))
        sums = np.column_stack([members @ data, np.bincount(best, minlength=len(init))])
        kernel = np.exp(-gaps / (2 * sigma**2))
        with _POOLS.limit(limits=1, user_api="blas"):  # Idle BLAS threads slow the search.
            by_row = (kernel @ sums.reshape(side, -1)).reshape(side, side, -1)
            smooth = (kernel @ by_row).reshape(len(init), -1)
        reached = smooth[:, -1] > 0
        codebook[reached] = smooth[reached, :-1] / smooth[reached, -1:]
    return codebook


def quantisation_error(data: Matrix, codebook: Matrix) -> float:
    """The mean distance from a row to its nearest unit."""
    gaps = data.astype(np.float64) - codebook[bmu_numpy(data, codebook, threads=2)]
    return float(np.linalg.norm(gaps, axis=1).mean())
