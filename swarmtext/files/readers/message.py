"""Turns a mail message into a row: its decoded subject and body, and the headers to sort and group by."""

import codecs
import html
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from email import message_from_bytes, message_from_string
from email.errors import HeaderParseError, InvalidHeaderDefect
from email.header import decode_header
from email.message import Message
from email.policy import Compat32
from email.utils import getaddresses, parsedate_to_datetime
from io import BytesIO
from typing import Any, cast

from swarmtext.files.readers.input_file import detect_encoding
from swarmtext.files.readers.records import whole_characters
from swarmtext.files.table import Row, is_blank
from swarmtext.messages import translatable

MAIL_COLUMNS = ("date", "from", "to", "subject", "message_id", "thread", "attachments", "text")

# Mail programs declare a standard's name, and then write all that their system's wider code page holds.
SUPERSETS = {
    "gb2312": "gb18030",
    "gbk": "gb18030",
    "big5": "cp950",
    "euc_kr": "cp949",
    "shift_jis": "cp932",
    "iso2022_jp": "iso2022_jp_ext",
    "iso8859-1": "cp1252",
    "iso8859-9": "cp1254",
    "tis-620": "cp874",
}
# Names that mail uses and Python does not.
ALIASES = {"windows-874": "cp874", "windows-31j": "cp932", "iso-8859-8-i": "iso8859-8", "unicode-1-1-utf-7": "utf-7"}

_LONGEST_NOTICE, _LINE_OPENING = 400, 20  # characters
_ENCODED_WORDS = re.compile(r"(?:=\?[!->@-~]+\?[bBqQ]\?[ ->@-~]*\?=(?:\s+(?==\?))?)+")
_RAW_BYTES = re.compile("[\udc80-\udcff]")
_MESSAGE_ID = re.compile(r"<([^<>\s]+)>")

_ATTACHED = translatable("with attachments, which are left out and named in the column 'attachments'")
_DAMAGED = translatable("with damage, read as far as possible")
_UNDECODABLE = translatable("with bytes that do not fit the charset, shown as \ufffd")


class _RawHeaders(Compat32):
    """The default policy raises on some damaged headers, and both lose the bytes of one that is not UTF-8."""

    def header_fetch_parse(self, name: str, value: str) -> str:
        return value.replace("\r", "").replace("\n", "").strip()


class _Part(Message):
    def get_param(self, param: str, failobj: Any = None, header: str = "content-type", unquote: bool = True) -> Any:
        """`email` raises on damaged RFC 2231 parameters, even while parsing, which would cost the whole mailbox."""
        try:
            value = super().get_param(param, failobj, header, unquote)
        except TypeError:  # name*= beside name*0=
            self.defects.append(InvalidHeaderDefect(header))
            return failobj
        if not isinstance(value, tuple):
            return value
        charset, _, text = value
        return text.encode("latin-1", "surrogateescape").decode(_codec(charset) or "utf-8", "replace")


_POLICY = _RawHeaders(message_factory=_Part)


class MessageReader:
    """Reads any number of messages, and counts those that it could not give in full."""

    def __init__(self, encoding: str | None) -> None:
        self._encoding = encoding  # for text that declares no charset
        self._counts: Counter[str] = Counter()
        self._remarks: set[str] = set()  # on the message in hand

    def row(self, raw: str) -> Row:
        """The cells under MAIL_COLUMNS."""
        self._remarks = set()
        message = message_from_string(raw, policy=_POLICY)
        text = self._text(message)
        attachments = [self._file_name(part, message) for part in message.walk() if _is_attachment(part)]
        if attachments:
            self._remarks.add(_ATTACHED)
        if any(part.defects for part in message.walk()):
            self._remarks.add(_DAMAGED)
        # References starts with the first message of the conversation.
        references, parent, own = (self._ids(message, name) for name in ("references", "in-reply-to", "message-id"))
        row = (
            _date(self._header(message, "date")),
            self._addresses(message, "from"),
            self._addresses(message, "to"),
            self._header(message, "subject"),
            next(iter(own), ""),
            next(iter(references + parent + own), ""),
            "; ".join(attachments),
            text,
        )
        self._counts.update(self._remarks)
        return tuple(map(whole_characters, row))

    def notes(self, name: str) -> list[str]:
        return [
            translatable("{file} has 1 message {remark}.", file=name, remark=remark)
            if count == 1
            else translatable("{file} has {count:,} messages {remark}.", file=name, count=count, remark=remark)
            for remark, count in sorted(self._counts.items())
        ]

    def _text(self, message: Message) -> str:
        return _joined(self._header(message, "subject"), self._body(message))

    def _body(self, part: Message) -> str:
        if not part.is_multipart():
            return "" if _is_attachment(part) else self._content(part)
        if part.get_content_maintype() == "message":
            return _joined(*map(self._text, _forwarded(part)))
        children = cast(list[Message], part.get_payload())
        if part.get_content_subtype() != "alternative":
            return _joined(*map(self._body, children))
        plain_first = sorted(children, key=lambda child: child.get_content_type() != "text/plain")
        bodies = (body for body in map(self._body, plain_first) if not is_blank(body))
        first = next(bodies, "")
        other = next(bodies, "") if len(first) <= _LONGEST_NOTICE else ""
        return other if _is_notice(first, other) else first

    def _content(self, part: Message) -> str:
        text = self._decode(cast(bytes, part.get_payload(decode=True)), _charset(part))
        text = text.removeprefix("\ufeff").replace("\r\n", "\n")
        if str(part.get_param("delsp")).lower() == "yes":  # RFC 3676: lines were broken inside words, as in Chinese
            text = text.replace(" \n", "")
        return text

    def _header(self, message: Message, name: str) -> str:
        return self._words(self._characters(message.get(name, ""), message)).strip()

    def _addresses(self, message: Message, name: str) -> str:
        """Without the names beside them, which vary, so that one sender is one group."""
        value = self._characters(", ".join(message.get_all(name, [])), message)
        addresses = [address.lower() for _, address in getaddresses([value]) if "@" in address]
        return "; ".join(addresses) or self._header(message, name)

    def _ids(self, message: Message, name: str) -> list[str]:
        value = self._header(message, name)
        return _MESSAGE_ID.findall(value) or ([value] if len(value.split()) == 1 else [])

    def _file_name(self, part: Message, message: Message) -> str:
        return self._words(self._characters(part.get_filename() or part.get_content_type(), message))

    def _characters(self, header: str, message: Message) -> str:
        """A header cannot declare the charset of its raw bytes, so they are taken to be in the body's."""
        if not _RAW_BYTES.search(header):
            return header
        charset = next(filter(None, map(_charset, message.walk())), None)
        return self._decode(header.encode("utf-8", "surrogateescape"), charset)

    def _words(self, header: str) -> str:
        """Decodes RFC 2047's words a run at a time, since a character may be split between two of them."""

        def decoded(run: re.Match[str]) -> str:
            try:
                return "".join(self._decode(data, _codec(charset)) for data, charset in decode_header(run[0]))
            except HeaderParseError:
                self._remarks.add(_DAMAGED)
                return run[0]

        return _ENCODED_WORDS.sub(decoded, header)

    def _decode(self, data: bytes, codec: str | None) -> str:
        text = data.decode(codec or self._encoding or detect_encoding(BytesIO(data)) or "utf-8", "replace")
        if "\ufffd" in text:
            self._remarks.add(_UNDECODABLE)
        return text


def _is_notice(plain: str, other: str) -> bool:
    """Whether the plain alternative is only such as "View this mail in HTML": no line of it is in the longer one."""
    shown = " ".join(html.unescape(other).split())
    openings = (" ".join(line.split())[:_LINE_OPENING] for line in plain.splitlines())
    return len(shown) > 2 * len(plain) and not any(opening and opening in shown for opening in openings)


def _is_attachment(part: Message) -> bool:
    if part.is_multipart():
        return False
    # A multipart that is still one piece has lost its boundaries, and is kept as text.
    is_text = part.get_content_type() in ("text/plain", "text/html") or part.get_content_maintype() == "multipart"
    disposition = part.get_content_disposition() or ("attachment" if part.get_filename() else "inline")
    return not is_text or disposition == "attachment"


def _forwarded(part: Message) -> Iterator[Message]:
    """The standard forbids base64 round a whole message, so the parser leaves it, but mail programs write it."""
    encoding = part.get("content-transfer-encoding", "").lower()
    for message in cast(list[Message], part.get_payload()):
        if encoding == "base64" and not message.keys():
            message["content-transfer-encoding"] = encoding
            message = message_from_bytes(cast(bytes, message.get_payload(decode=True)), policy=_POLICY)
            part.set_payload([message])  # so that its attachments are counted
        yield message


def _charset(part: Message) -> str | None:
    return _codec(part.get_content_charset())


def _codec(charset: str | None) -> str | None:
    """None where the name says nothing: unknown, or ASCII, which programs declare by default."""
    name = (charset or "").lower().partition("*")[0].removeprefix("x-")  # an encoded word may add *language
    with suppress(LookupError, ValueError):
        codec = codecs.lookup(ALIASES.get(name, name)).name
        b"\xff".decode(codec, "replace")  # raises for codecs that are no charsets, such as hex
        return None if codec == "ascii" else SUPERSETS.get(codec, codec)
    return None


def _date(header: str) -> str:
    """The sender's own clock, as a workbook's dates are written. What is no mail date stays as typed."""
    try:
        return parsedate_to_datetime(header).replace(tzinfo=None).isoformat(" ")
    except (ValueError, OverflowError):
        return header


def _joined(*texts: str) -> str:
    return "\n".join(text.strip() for text in texts if not is_blank(text))
