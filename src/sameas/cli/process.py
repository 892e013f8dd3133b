"""Settings of the whole process, which a command may make and a library may not."""

import ctypes
import gc
import os
import sys

_M_ARENA_MAX = -8  # an option of glibc's mallopt


def tune_process() -> None:
    gc.disable()  # the work is in a few large arrays, and collecting only slows the imports
    sys.setswitchinterval(2e-4)  # or a thread between two short kernels waits 5 ms for one that runs Python
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # its idle threads would spin on the cores that kernels need
    # With a heap for each thread, what one frees is of no use to the others, and a job takes a sixth more memory.
    if sys.platform == "linux" and (mallopt := getattr(ctypes.CDLL(None), "mallopt", None)):
        mallopt(_M_ARENA_MAX, 1)
