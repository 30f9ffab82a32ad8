"""Training by FANN, the C library that goes through its rows one at a time."""

import ctypes
from ctypes import POINTER, c_float, c_int, c_uint, c_void_p
from ctypes.util import find_library

import numpy as np

from .harness import Array, MissingPeer, clock

#: Values of `fann_train_enum`, and of `fann_activationfunc_enum`.
ROW_BY_ROW, RPROP = 0, 2
LINEAR, TANH = 0, 5


class _Rows(ctypes.Structure):
    """`fann_train_data`. The rows of each matrix lie one after another."""

    _fields_ = (
        ("error", c_int),
        ("log", c_void_p),
        ("message", c_void_p),
        ("sizes", c_uint * 3),
        ("inputs", POINTER(POINTER(c_float))),
        ("outputs", POINTER(POINTER(c_float))),
    )


def training_seconds(x: Array, y: Array, units: int, algorithm: int, epochs: int) -> float:
    """The time of the epochs alone, for one hidden layer of tanh units under linear outputs."""
    path = find_library("floatfann")
    if not path:
        raise MissingPeer("FANN (libfann-dev)")
    fann = ctypes.CDLL(path)
    fann.fann_create_standard_array.restype = c_void_p
    fann.fann_create_train.restype = POINTER(_Rows)
    sizes = (c_uint * 3)(x.shape[1], units, y.shape[1])
    network = c_void_p(fann.fann_create_standard_array(3, sizes))
    fann.fann_set_activation_function_hidden(network, TANH)
    fann.fann_set_activation_function_output(network, LINEAR)
    fann.fann_set_training_algorithm(network, algorithm)
    fann.fann_set_learning_rate(network, c_float(1e-3))
    rows = fann.fann_create_train(len(x), x.shape[1], y.shape[1])
    for matrix, lines in [(x, rows.contents.inputs), (y, rows.contents.outputs)]:
        np.ctypeslib.as_array(lines[0], matrix.shape)[:] = matrix
    seconds = sum(clock(fann.fann_train_epoch, network, rows) for _ in range(epochs))
    fann.fann_destroy_train(rows)
    fann.fann_destroy(network)
    return seconds
