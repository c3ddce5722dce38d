"""The CPU backend. Only its kernels import Numba, and they load on first use."""
