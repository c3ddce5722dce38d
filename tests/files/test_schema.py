from dataclasses import dataclass

import numpy as np
import pytest

from swarmtext.files import schema
from swarmtext.files.schema import ArrayOf, ListOf, OneOf, Struct


@dataclass
class Layer:
    renamed: np.ndarray


@dataclass
class Net:
    names: list
    layers: list
    last: Layer | None


LAYER = Struct(Layer, weights=ArrayOf("f", "names", "width of {}"))
NET = Struct(Net, "net", names=ListOf(("a", "b"), "names"), layers=ListOf(LAYER), last=OneOf(LAYER, None))


def stored():
    return schema.dump(NET, Net(["a", "b"], [Layer(np.ones((2, 3))), Layer(np.ones((2, 5)))], None))


def test_the_keys_are_the_schemas_and_not_the_fields_names():
    state, sizes = stored(), {}
    assert list(state) == ["kind", "names", "layers", "last"] and list(state["layers"][0]) == ["weights"]
    assert schema.load(NET, state, sizes).layers[1].renamed.shape == (2, 5)
    assert sizes == {"names": 2, "width of 0": 3, "width of 1": 5}


@pytest.mark.parametrize(
    "change",
    [
        {"names": ["a"]},
        {"names": ["a", "c"]},
        {"names": "ab"},
        {"last": {"weights": np.ones((2, 4))}},
        {"last": {"weights": np.ones((2, 3), int)}},
        {"last": {"weights": np.ones(2)}},
        {"last": {}},
        {"layers": [None]},
    ],
)
def test_what_does_not_follow_the_schema_is_refused(change):
    with pytest.raises((LookupError, TypeError, ValueError)):
        schema.load(NET, stored() | change, {})


def test_a_field_that_the_schema_lacks_cannot_be_saved():
    with pytest.raises(ValueError, match="longer"):
        schema.dump(Struct(Net, names=ListOf(str)), Net([], [], None))
