from importlib import import_module
from importlib.metadata import version

import pytest

import swarmtext
from swarmtext.cli import main

# Every inner import that the manual of 0.2.0 shows, by its module.
DOCUMENTED = {
    "read_corpus": "swarmtext.files.corpus",
    "Watch": "swarmtext.engine.watch",
    "Optimizer": "swarmtext.engine.optimizers.base",
    "find_optimizer": "swarmtext.engine.optimizers.registry",
    "search": "swarmtext.engine.search",
}


@pytest.mark.parametrize(("name", "module"), DOCUMENTED.items())
def test_a_documented_name_is_defined_where_it_was(name, module):
    assert getattr(import_module(module), name).__module__ == module


def test_the_top_level_exports():
    assert all(getattr(swarmtext, name) for name in swarmtext.__all__)
    for name in ("read_corpus", "Watch", "Optimizer"):
        assert getattr(swarmtext, name).__module__ == DOCUMENTED[name]


def test_the_version(capsys):
    with pytest.raises(SystemExit, match="0"):
        main(["--version"])
    assert capsys.readouterr().out == f"swarmtext {swarmtext.__version__}\n" == f"swarmtext {version('swarmtext')}\n"
