"""Fitting beside other threads, signals and forks."""

import multiprocessing
import os
import signal
import threading

import numpy as np
import pytest
from nnbox import MLPRegressor


def test_ctrl_c_from_another_thread_interrupts_a_fit_and_keeps_the_last_model(
    surface: tuple,
) -> None:
    model = MLPRegressor(8, solver="adam", max_iter=1).fit(*surface)
    before = model.predict(surface[0])
    # A process that was started in the background ignores the signal at first.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    # The timer can only run if the fit, which would take hours, has released the interpreter.
    threading.Timer(0.2, signal.raise_signal, [signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        model.set_params(max_iter=10**8).fit(*surface)
    np.testing.assert_array_equal(model.predict(surface[0]), before)


def score(surface: tuple) -> float:
    return MLPRegressor(4, max_iter=5).fit(*surface).score(*surface)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system does not fork")
@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
def test_a_forked_process_can_fit_after_its_parent_has(surface: tuple) -> None:
    expected = score(surface)
    with multiprocessing.get_context("fork").Pool(1) as pool:
        assert pool.apply_async(score, [surface]).get(timeout=60) == expected
