"""The bounds that keep the GPU's packages compatible."""

import tomllib
from pathlib import Path

import pytest
from packaging.requirements import Requirement

PROJECT = tomllib.loads((Path(__file__).parents[2] / "pyproject.toml").read_text())["project"]


def allowed(extra, package):
    return {each.name: each.specifier for each in map(Requirement, PROJECT["optional-dependencies"][extra])}[package]


def test_the_encoder_takes_no_cuda_12_pytorch_that_would_install_beside_cuml_for_cuda_13():
    assert list(allowed("encoder", "torch").filter(["2.6.0", "2.9.1", "2.11.0"])) == ["2.11.0"]


@pytest.mark.parametrize("cuda", [12, 13])
def test_the_checked_releases_of_cupy_are_allowed(cuda):
    releases = ["14.1.1", "14.2.0", "14.3.0", "15.0.0"]
    assert list(allowed(f"cuda{cuda}", f"cupy-cuda{cuda}x").filter(releases)) == ["14.2.0", "14.3.0"]
