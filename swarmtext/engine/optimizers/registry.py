"""The optimisers by name. Each is imported when it is asked for."""

from importlib import import_module

from swarmtext.engine.optimizers.base import Optimizer
from swarmtext.errors import InputError, check_choice

MASK_OPTIMIZERS = {
    "mayfly": "mayfly:Mayfly",
    "genetic": "genetic:Genetic",
    "pso": "binary_swarm:BinaryParticleSwarm",
    "random": "random_search:RandomMasks",
}
POINT_OPTIMIZERS = {
    "ifoa": "ifoa:ImprovedFruitFly",
    "mayfly": "real_mayfly:RealMayfly",
    "foa": "foa:FruitFly",
    "pso": "particle_swarm:ParticleSwarm",
    "beetle": "beetle:BeetleAntennae",
    "random": "random_search:RandomPoints",
    "tpe": "tpe:TreeParzen",
}
# The others differ from their papers only in their settings.
_PAPER_VERSIONS = {"mayfly:Mayfly": "paper_mayfly:PaperMayfly"}


def find_optimizer(name_or_class: str | type[Optimizer], binary: bool) -> type[Optimizer]:
    """The class of that name, or the given class, checked to search bit masks (`binary`) or the unit cube."""
    if isinstance(name_or_class, type) and issubclass(name_or_class, Optimizer):
        if name_or_class.binary != binary:
            needed = "bit masks (binary = True)" if binary else "the unit cube (binary = False)"
            raise InputError(f"This job needs an optimizer of {needed}, which {name_or_class.__name__} is not.")
        return name_or_class
    known = MASK_OPTIMIZERS if binary else POINT_OPTIMIZERS
    if isinstance(name_or_class, str) and "." in name_or_class:
        raise InputError(
            f"The optimizer {name_or_class} is not swarmtext's own. Pass its class, which no model stores."
        )
    check_choice("optimizer", name_or_class, known)
    return _imported(known[str(name_or_class)])


def paper_version(optimizer: type[Optimizer]) -> type[Optimizer]:
    """The class that the paper preset runs. A user's own class is never replaced."""
    return next((_imported(paper) for ours, paper in _PAPER_VERSIONS.items() if _is_at(optimizer, ours)), optimizer)


def optimizer_name(name_or_class: str | type[Optimizer]) -> str:
    """The name that `find_optimizer` takes or, for a user's own class, where it is defined."""
    if isinstance(name_or_class, str):
        return name_or_class
    known = MASK_OPTIMIZERS if name_or_class.binary else POINT_OPTIMIZERS
    ours = (key for key, place in known.items() if _is_at(name_or_class, place))
    return next(ours, f"{name_or_class.__module__}.{name_or_class.__qualname__}")


def _is_at(optimizer: type[Optimizer], place: str) -> bool:
    return f"{optimizer.__module__}:{optimizer.__qualname__}" == f"{__package__}.{place}"


def _imported(place: str) -> type[Optimizer]:
    module, name = place.split(":")
    return getattr(import_module(f"{__package__}.{module}"), name)
