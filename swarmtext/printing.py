"""Users' text on its way to a terminal."""

import re

# Control codes move the cursor or set the clipboard, and the overrides of direction disguise a line.
_STEERING = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def harmless(text: str) -> str:
    """Lines and tabs stay. Any other code that would steer a terminal is spelt out, as in \\x1b."""
    return _STEERING.sub(lambda code: ascii(code[0])[1:-1], text.replace("\r\n", "\n"))


def harmless_line(text: str) -> str:
    return harmless(re.sub(r"[\t\r\n]", " ", text))
