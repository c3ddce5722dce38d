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
    check_choice("optimizer", name_or_class, known)
    module, name = known[str(name_or_class)].split(":")
    return getattr(import_module(f"{__package__}.{module}"), name)
