"""Times nnbox beside other programs on the same inputs: `cargo xtask bench --peers`."""

import os

# Libraries read these when first imported. Forcing an OpenBLAS kernel would slow the peers.
os.environ.pop("OPENBLAS_CORETYPE", None)
os.environ.pop("OPENBLAS_L2_SIZE", None)
os.environ["POLARS_MAX_THREADS"] = "2"
