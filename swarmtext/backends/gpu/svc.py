"""Checks cuML's `SVC` against LIBSVM's stopping rule.

cuML also stops when its gap has not changed for `nochange_steps` rounds, or after too many rounds, and the fitted model
shows neither. It raises an error when a round moves no multiplier.
"""

from collections.abc import Callable

import cupy as cp
import numpy as np

from swarmtext.backends.base import Array, SvcFit
from swarmtext.backends.gpu.trials import precise_products

_SLACK = 2  # times the tolerance, for rounding in cuML's own gradient
_ON_BOUND = 1e-6  # of a box, whose edge cuML rounds to float32


def verified_fit(fit: Callable[[Array], SvcFit], kernel: Array, edges: np.ndarray, tolerance: float) -> SvcFit:
    """Fits in float32, and again in float64 if that stalls. A row's multiplier lies between zero and its edge."""
    result = SvcFit(np.empty(0, np.int32), np.empty(0, np.float32), 0.0, False)
    for precision in (cp.float32, cp.float64):
        try:
            result = fit(cp.asfortranarray(kernel, precision))
        except RuntimeError as error:
            if "SMO error" not in str(error):
                raise
            continue
        out_of_steps = not result.converged
        if out_of_steps or _widest_gap(result, kernel, edges) < _SLACK * tolerance:
            return result
    return result._replace(converged=False)


def _widest_gap(result: SvcFit, kernel: Array, edges: np.ndarray) -> float:
    """The largest gradient of a row that may rise, less the least of one that may fall."""
    beta = np.zeros(len(edges))
    beta[result.support] = result.multipliers
    gradient = np.sign(edges) - cp.asnumpy(precise_products(cp.asarray(beta[None]), kernel.T))[0]
    margin = _ON_BOUND * abs(edges)
    rises, falls = beta < np.maximum(edges - margin, 0), beta > np.minimum(edges + margin, 0)
    return gradient[rises].max(initial=-np.inf) - gradient[falls].min(initial=np.inf)
