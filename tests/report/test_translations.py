"""The Chinese catalogue. After a change of wording, run this file, fill in the empty entries, and run it again."""

import gettext
import io
import re
from pathlib import Path
from string import Formatter

from babel.messages import Catalog, extract, mofile, pofile

import swarmtext
from swarmtext.messages import speaking, translatable, translated
from swarmtext.report.rendering import SCRIPT_MESSAGE

PACKAGE = Path(swarmtext.__file__).parent
SOURCE = PACKAGE / "locale/zh_Hans/LC_MESSAGES/swarmtext.po"
METHODS = {".py": "python", ".html": "jinja2.ext:babel_extract"}
HEADER = """# Simplified Chinese for swarmtext's pages. The translation is model-written.
msgid ""
msgstr ""
"Language: zh_Hans\\n"
"Content-Type: text/plain; charset=utf-8\\n"
"""


def messages_in(path):
    if path.suffix == ".js":  # found as a page finds them
        return SCRIPT_MESSAGE.findall(path.read_text("utf-8"))
    found = extract.extract_from_file(
        METHODS[path.suffix], path, {"_": None, "translatable": None}, options={"silent": "no"}
    )
    return [entry[1] for entry in found]


def messages():
    paths = (path for path in sorted(PACKAGE.rglob("*")) if path.suffix in (".js", *METHODS))
    return list(dict.fromkeys(message for path in paths for message in messages_in(path)))


def catalogue():
    with SOURCE.open("rb") as file:
        return pofile.read_po(file)


def compiled():
    mofile.write_mo(binary := io.BytesIO(), catalogue())
    return binary.getvalue()


def parts(message):
    return {part[1:3] for part in Formatter().parse(message) if part[1]}, sorted(re.findall("<[^>]+>", message))


def test_every_message_has_a_translation_with_its_values_and_tags():
    entries, wanted = {entry.id: entry.string for entry in catalogue() if entry.id}, messages()
    assert set(entries) == set(wanted), f"Run: python {__file__}"
    with SOURCE.with_suffix(".mo").open("rb") as file:
        binary = gettext.GNUTranslations(file)
    for message in wanted:
        assert entries[message] == binary.gettext(message) != message
        assert parts(entries[message]) == parts(message)


def test_a_message_is_english_until_a_page_asks_and_users_words_stay():
    message = translatable("Rows left out ({reason}): {count:,}.", reason=translatable("no text"), count=1200)
    assert message == "Rows left out (no text): 1,200."
    with speaking("zh-Hans"):
        assert translated(message) == "有 1,200 行未使用（没有文本）。" and translated("no text") == "no text"


if __name__ == "__main__":
    known, renewed = catalogue(), Catalog()
    for message in messages():
        renewed.add(message, known[message].string if message in known else "").flags.clear()
    pofile.write_po(body := io.BytesIO(), renewed, width=None, omit_header=True)
    SOURCE.write_text(f"{HEADER}\n{body.getvalue().decode().rstrip()}\n", "utf-8")
    SOURCE.with_suffix(".mo").write_bytes(compiled())
