"""The mayfly's steps on each bit. NumPy runs them as they are, and `Backend.fused` makes each a GPU kernel.

Equation numbers are those of `engine/optimizers/paper_mayfly.py`.
"""

import numpy as np

from swarmtext.backends.base import Array

# Pulls count in whole steps, so that they take a byte for each bit.
OWN_PULL = np.int8(2)  # a1
SOCIAL_PULL = np.int8(3)  # a2 and a3


def accelerated(
    velocities: Array,
    inertia: Array,
    masks: Array,
    own_best: Array,
    guides: Array,
    pull: Array,
    steps: Array,
    reach: Array,
) -> Array:
    """Eqs. 5 to 8: a fly is pulled to its own best and its guide, or takes a random step. It overwrites its input."""
    velocities *= inertia
    velocities += pull * (OWN_PULL * (own_best - masks) + SOCIAL_PULL * (guides - masks))
    steps *= reach
    velocities += steps
    return velocities


def moved(masks: Array, velocities: Array, thresholds: Array) -> Array:
    """A bit whose speed passes its threshold takes the sign of its velocity."""
    return (masks | (velocities > thresholds)) & (velocities >= -thresholds)


def flipped(masks: Array, bits: Array, first: Array, last: Array) -> Array:
    """The paper's mutation, of the bits from `first` to `last`."""
    return masks ^ ((bits >= first) & (bits <= last))


def crossed(masks: Array, mates: Array, bits: Array, first: Array, last: Array) -> Array:
    """A young fly: one parent's mask, with the other's bits from `first` to `last`."""
    return masks ^ ((masks ^ mates) & (bits >= first) & (bits <= last))
