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
    module, name = known[str(name_or_class)].split(":")
    return getattr(import_module(f"{__package__}.{module}"), name)


def optimizer_name(name_or_class: str | type[Optimizer]) -> str:
    """The name that `find_optimizer` takes or, for a user's own class, where it is defined."""
    if isinstance(name_or_class, str):
        return name_or_class
    module, name = name_or_class.__module__, name_or_class.__qualname__
    known = MASK_OPTIMIZERS if name_or_class.binary else POINT_OPTIMIZERS
    ours = (key for key, place in known.items() if f"{__package__}.{place}" == f"{module}:{name}")
    return next(ours, f"{module}.{name}")
