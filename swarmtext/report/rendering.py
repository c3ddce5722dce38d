"""Fills the HTML templates, in each language. Every value is escaped, and a page may run no script but its own."""

import base64
import hashlib
import json
import math
import re
from collections.abc import Mapping
from functools import cache
from typing import Any
from urllib.parse import urlencode

from jinja2 import ChoiceLoader, Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from swarmtext.messages import LANGUAGES, _, gettext, speaking, translated
from swarmtext.report.canvas import colour

_LONGEST_EXCERPT = 240
SCRIPT_MESSAGE = re.compile(r'\b_\("([^"]+)"')


def render(template: str, /, package: str = "swarmtext.report", data: Any = None, **values: object) -> str:
    """Renders a file in the `templates` folder of `package`, with the script of the same name. It reads `data`."""
    environment, pages, messages = _environment(package), {}, {}
    content = environment.get_template(template)
    script = Markup(environment.get_template(template.replace(".html", ".js")).render())
    for language in LANGUAGES:
        with speaking(language):
            pages[language] = Markup(content.render(data=data, language=language, **values))
            messages[language] = {message: gettext(message) for message in SCRIPT_MESSAGE.findall(script)}
    # Without a "<", nothing in the data can end its element.
    given = json.dumps({"messages": messages, **(data or {})}, ensure_ascii=False, separators=(",", ":"))
    frame = {"pages": pages, "script": script, "data": Markup(given.replace("<", "\\u003c"))}
    page = environment.get_template("frame.html").render(frame, is_served=package != "swarmtext.report")
    return page.encode(errors="replace").decode()  # a lone surrogate in one text must not make the page unwritable


@cache
def _environment(package: str) -> Environment:
    loader = ChoiceLoader([PackageLoader(package), PackageLoader("swarmtext.report")])
    environment = Environment(
        loader=loader, autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters |= {"percent": percent, "thousands": "{:,}".format, "plain": plain, "digest": _digest}
    environment.filters |= {"excerpt": excerpt, "translated": translated}
    environment.globals |= {"colour": colour, "link": filters, "_": _markup, "languages": LANGUAGES}
    return environment


def _markup(template: str, /, **values: Any) -> Markup:
    """A template's message may hold tags. Its values are escaped."""
    return Markup(gettext(template)).format(**{name: translated(value) for name, value in values.items()})


def filters(**values: str) -> str:
    """The part of a link, after its #, that lists the documents with these values."""
    return urlencode(values, errors="replace")


def excerpt(value: object, length: int = _LONGEST_EXCERPT) -> str:
    text = str(value)
    return text if len(text) <= length else text[:length] + "…"


def percent(share: float | None, digits: int = 1) -> str:
    return "–" if share is None or math.isnan(share) else f"{share:.{digits}%}"


def plain(value: object) -> str:
    """Any value of a summary, as a person would write it."""
    if isinstance(value, Mapping):
        return ", ".join(f"{str(name).replace('_', ' ')}: {plain(part)}" for name, part in value.items()) or "–"
    if isinstance(value, list | tuple):
        return ", ".join(map(plain, value)) or "–"
    if isinstance(value, bool):
        return _("yes") if value else _("no")
    if isinstance(value, float):
        return f"{value:.4g}" if abs(value) < 1000 else f"{value:,.0f}"
    return "–" if value is None else str(value)


def _digest(script: Markup) -> str:
    """How a Content-Security-Policy names one inline script."""
    return "sha256-" + base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
