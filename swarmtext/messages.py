"""Words for people. Summaries and the terminal are in English, and a page is written once in each language."""

import gettext as catalogues
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any, Self

LANGUAGES = {"en": "English", "zh-Hans": "简体中文"}
_catalogue = ContextVar("catalogue", default=catalogues.NullTranslations())  # noqa: B039 (it has no state)


class _Message(str):
    template: str
    values: dict[str, Any]

    def __new__(cls, template: str, /, **values: Any) -> Self:
        message = super().__new__(cls, template.format(**values))
        message.template, message.values = template, values
        return message

    def __getnewargs_ex__(self) -> tuple[tuple[str], dict[str, Any]]:
        return (self.template,), self.values


def translatable(template: str, /, **values: Any) -> str:
    """English text that keeps its template, so that a page can translate it later."""
    return _Message(template, **values)


@contextmanager
def speaking(language: str) -> Iterator[None]:
    folder, locale = Path(__file__).with_name("locale"), language.replace("-", "_")
    token = _catalogue.set(catalogues.translation("swarmtext", folder, [locale], fallback=language == "en"))
    try:
        yield
    finally:
        _catalogue.reset(token)


def gettext(template: str) -> str:
    return _catalogue.get().gettext(template)


def translated(value: Any) -> Any:
    """A `translatable` text in the present language. Anything else, such as a user's text, stays as it is."""
    return _(value.template, **value.values) if isinstance(value, _Message) else value


def in_each_language(value: Any) -> dict[str, Any]:
    versions = {}
    for language in LANGUAGES:
        with speaking(language):
            versions[language] = translated(value)
    return versions


def _(template: str, /, **values: Any) -> str:
    return gettext(template).format(**{name: translated(value) for name, value in values.items()})
