"""Fills the HTML templates. Every value is escaped, and a page may run no script but its own."""

import base64
import hashlib
import math
from collections.abc import Mapping
from functools import cache

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from swarmtext.report.canvas import colour
from swarmtext.report.searchable import excerpt


def render(template: str, /, package: str = "swarmtext.report", **values: object) -> str:
    """Renders a file in the `templates` folder of `package`. It may extend the report's `base.html`."""
    page = _environment(package).get_template(template).render(**values)
    return page.encode(errors="replace").decode()  # a lone surrogate in one text must not make the page unwritable


@cache
def _environment(package: str) -> Environment:
    loader = ChoiceLoader([PackageLoader(package), PackageLoader("swarmtext.report")])
    environment = Environment(
        loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {"percent": percent, "thousands": "{:,}".format, "plain": plain, "digest": _digest}
    environment.filters["excerpt"] = lambda value, *length: excerpt(str(value), *length)
    environment.policies["json.dumps_kwargs"] = {"ensure_ascii": False, "separators": (",", ":")}
    environment.globals |= {"colour": colour}
    return environment


def percent(share: float | None, digits: int = 1) -> str:
    return "–" if share is None or math.isnan(share) else f"{share:.{digits}%}"


def plain(value: object) -> str:
    """Any value of a summary, as a person would write it."""
    if isinstance(value, Mapping):
        return ", ".join(f"{str(name).replace('_', ' ')}: {plain(part)}" for name, part in value.items()) or "none"
    if isinstance(value, list | tuple):
        return ", ".join(map(plain, value)) or "none"
    if isinstance(value, bool):
        return "yes" if value else "no"
    if isinstance(value, float):
        return f"{value:.4g}" if abs(value) < 1000 else f"{value:,.0f}"
    return "none" if value is None else str(value)


def _digest(script: Markup) -> str:
    """How a Content-Security-Policy names one inline script."""
    return "sha256-" + base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
