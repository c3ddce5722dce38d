"""A strict stand-in for CuPy that computes with NumPy and SciPy.

Its arrays refuse to mix with host arrays or to convert implicitly, and reductions give arrays, not scalars. Where CuPy
is installed, every name and keyword must also exist in the real library.
"""

import inspect
import operator
import sys
from contextlib import suppress
from importlib import import_module
from types import ModuleType, SimpleNamespace

import numpy as np
import pytest
import scipy.sparse
from jit_emulation import jit, rubbish
from sklearn.cluster import KMeans
from sklearn.svm import SVC

import swarmtext.backends.gpu

try:
    import cupy as real_cupy
    import cupyx.scipy.sparse as real_sparse
except ImportError:
    real_cupy = real_sparse = None

_GPU_MODULES = ("jit", "smo", "trials", "products", "masks", "svc", "backend")
_BINARY = "add sub mul truediv floordiv mod pow matmul and or xor lshift rshift".split()  # noqa: SIM905
_OTHER_OPERATORS = "lt le gt ge eq ne neg abs invert".split()  # noqa: SIM905


def _wrap(value):
    if isinstance(value, np.ndarray | np.generic):
        return DeviceArray(np.asarray(value))
    if scipy.sparse.issparse(value):
        return DeviceMatrix(value)
    return tuple(map(_wrap, value)) if isinstance(value, tuple) else value


def _unwrap(value, host_allowed=False):
    if isinstance(value, _OnDevice):
        return value._held
    if isinstance(value, list | tuple):
        return type(value)(_unwrap(item, host_allowed) for item in value)
    if not host_allowed and (isinstance(value, np.ndarray) or scipy.sparse.issparse(value)):
        raise TypeError("A host array was given where CuPy needs one on the device.")
    return value


def _on_device(function, real):
    def call(*arguments, **keywords):
        with suppress(ValueError):  # a compiled function may have no signature
            if real is not None and keywords:
                inspect.signature(real).bind_partial(**keywords)
        with np.errstate(all="ignore"):
            result = function(*_unwrap(arguments), **{name: _unwrap(value) for name, value in keywords.items()})
        return _wrap(result)

    return call


def _member(host, real, name):
    real_member = real and getattr(real, name)
    member = getattr(host, name)
    if isinstance(member, ModuleType):
        return _Proxy(member, real_member)
    if isinstance(member, type):
        return member
    return _on_device(member, real_member) if callable(member) else _wrap(member)


class _Proxy:
    def __init__(self, host, real, **replaced):
        self.__dict__.update(replaced, _host=host, _real=real)

    def __getattr__(self, name):
        if name.startswith("__"):
            raise AttributeError(name)
        return _member(self._host, self._real, name)


class _OnDevice:
    __array_ufunc__ = None  # NumPy's operators then defer to ours, which refuse its arrays

    def __init__(self, held):
        self._held = held

    def __getattr__(self, name):
        if name.startswith("_"):
            raise AttributeError(name)
        return _member(self._held, self._real, name)

    def __array__(self, *arguments, **keywords):
        raise TypeError("Implicit conversion to a NumPy array is not allowed.")

    def __getitem__(self, index):
        return _wrap(self._held[_unwrap(index, host_allowed=True)])

    def __setitem__(self, index, value):
        self._held[_unwrap(index, host_allowed=True)] = _unwrap(value)

    def get(self):
        return self._held.copy()


def _add_operators():
    for name in _BINARY + _OTHER_OPERATORS:
        apply = _on_device(getattr(operator, f"__{name}__"), None)
        setattr(_OnDevice, f"__{name}__", apply)
        if name in _BINARY:
            setattr(_OnDevice, f"__r{name}__", lambda self, other, apply=apply: apply(other, self))
            setattr(_OnDevice, f"__i{name}__", _on_device(getattr(operator, f"__i{name}__"), None))
    _OnDevice.__hash__ = None


_add_operators()


class DeviceArray(_OnDevice):
    _real = real_cupy and real_cupy.ndarray

    def __len__(self):
        return len(self._held)

    def __iter__(self):
        return map(_wrap, self._held)

    def __bool__(self):
        return bool(self._held)

    def __int__(self):
        return int(self._held)

    def __float__(self):
        return float(self._held)

    def get_memory(self):
        """For the emulated kernels, which are written for contiguous arrays."""
        assert self._held.flags.c_contiguous
        return self._held


class DeviceMatrix(_OnDevice):
    # CuPy sets these three on the instance.
    data = property(lambda self: _wrap(self._held.data))
    indices = property(lambda self: _wrap(self._held.indices))
    indptr = property(lambda self: _wrap(self._held.indptr))
    _real = real_sparse and real_sparse.csr_matrix


def _asarray(value, dtype=None, order=None):
    if isinstance(value, DeviceArray):
        return _wrap(np.asarray(value._held, dtype, order))
    array = np.array(_unwrap(value, host_allowed=True), dtype, order=order)
    assert array.dtype.kind in "biuf", "CuPy holds only numbers"
    return _wrap(array)


def _csr_matrix(source, **keywords):
    return _wrap(
        scipy.sparse.csr_matrix(source if scipy.sparse.issparse(source) else _unwrap(source), copy=True, **keywords)
    )


def _generator(seed=None):
    # Another stream than NumPy's for the same seed, as on a GPU.
    return _Proxy(np.random.Generator(np.random.SFC64(seed)), real_cupy and real_cupy.random.Generator)


vectorized = {}  # function: the types of its arguments


def _vectorize(function):
    def call(*arrays):
        vectorized[function] = [array.dtype for array in arrays]
        return function(*(array.copy() for array in np.broadcast_arrays(*arrays)))  # a kernel works on copies

    return _on_device(call, None)


def _estimator(host_class):
    def build(*, output_type=None, **settings):
        return _Proxy(host_class(**settings), None)

    return build


class _KMeans(KMeans):
    def fit(self, points):
        return SimpleNamespace(labels_=_wrap(super().fit(points).labels_))


class _SVC(SVC):
    def fit(self, kernel, classes, sample_weight):
        if self.gamma == "scale":  # as cuML does, whatever the kernel
            self.gamma = 1 / (kernel.shape[1] * kernel.var().item())
        return super().fit(kernel, classes, sample_weight)


# As in cuML, settings are keywords, and arrays on the device go in and come out.
cuml = SimpleNamespace(KMeans=_estimator(_KMeans), SVC=_estimator(_SVC))


def modules(free_memory=2**32):
    """What to put in `sys.modules`."""
    answers = {
        "memGetInfo": (free_memory, free_memory),
        "getDeviceCount": 1,
        "getDevice": 0,
        "setDevice": None,
        "getDeviceProperties": {"name": b"Stand-in", "uuid": bytes(16)},
        "driverGetVersion": 13000,
        "runtimeGetVersion": 13020,
    }
    assert not real_cupy or all(hasattr(real_cupy.cuda.runtime, name) for name in answers)
    runtime = SimpleNamespace(**{name: lambda *given, answer=answer: answer for name, answer in answers.items()})
    cupy = _Proxy(
        np,
        real_cupy,
        ndarray=DeviceArray,
        asarray=_asarray,
        vectorize=_vectorize,
        asnumpy=DeviceArray.get,
        empty=_on_device(rubbish, None),
        random=SimpleNamespace(default_rng=_generator),
        __version__="14.2.0",
        cuda=SimpleNamespace(runtime=runtime, nvrtc=SimpleNamespace(getVersion=lambda: (13, 0))),
        get_default_memory_pool=lambda: SimpleNamespace(free_bytes=lambda: 0, free_all_blocks=lambda: None),
    )
    sparse = _Proxy(
        scipy.sparse, real_sparse, csr_matrix=_csr_matrix, issparse=lambda value: isinstance(value, DeviceMatrix)
    )
    cupyx = SimpleNamespace(jit=jit, scipy=SimpleNamespace(sparse=sparse))
    return {"cupy": cupy, "cupyx": cupyx, "cupyx.scipy": cupyx.scipy, "cupyx.scipy.sparse": sparse}


def import_backend(monkeypatch):
    """The real module `backend`, imported afresh on the stand-in, with blocks of two warps."""
    with pytest.MonkeyPatch.context() as importing:
        for name, module in modules().items():
            importing.setitem(sys.modules, name, module)
        for name in _GPU_MODULES:
            # Setting each first makes `monkeypatch` put back what was there, or nothing.
            monkeypatch.setattr(swarmtext.backends.gpu, name, None, raising=False)
            monkeypatch.setitem(sys.modules, f"swarmtext.backends.gpu.{name}", None)
            del sys.modules[f"swarmtext.backends.gpu.{name}"]
            module = import_module(f"swarmtext.backends.gpu.{name}")
            if name == "jit":
                module.THREADS, module.WARPS = 64, 2
    return module
