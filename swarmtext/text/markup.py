"""Takes HTML, entities, inline images and links out of a text. Models rely on these rules: see `Analyzer`."""

import html
import re

_BLOCKS = """address article aside blockquote body br caption center dd details div dl dt fieldset figcaption figure
footer form h1 h2 h3 h4 h5 h6 head header hr html li main nav ol option p pre section summary table tbody td tfoot th
thead tr ul"""
_INLINE = """a abbr b big button cite code col colgroup del em font i img input ins kbd label link mark meta s samp
select small span strike strong sub sup tt u wbr"""
_UNSEEN = ["script", "style", "title", "xml", "svg"]
# What goes before each known tag. The parser gives text without the line breaks that blocks imply.
_LEAD = dict.fromkeys(_INLINE.split(), "") | dict.fromkeys(_BLOCKS.split(), "\n")
_TAGS = {*_LEAD, *_UNSEEN}
# Neither "a <b and c> d" nor "<enter name>" is a sure sign of HTML.
_SURE_TAG = re.compile(r"</(\w+)\s*>|<(br|hr|p|div|li|html)\s*/?>|<(\w+)\s+[\w:-]+=", re.IGNORECASE)
# The groups are the name, and the signs that an unknown one is a tag: Office's prefix, or an attribute. Without those
# it needs its ">", or "if a<b then" would swallow the rest of the text.
_OPENING = re.compile(r"</?([a-z]\w*)(?:(:[a-z]+[\s/>]|\s+[\w:-]+\s*=)|(?=(?:[\s/][^<>]*)?>))|<(?![!?])", re.IGNORECASE)
_CLOSING = re.compile(r"</(\w+)\s*>")
_TAGS_AT_ONCE = re.compile(r"(?:[^<]+|<)(?:<?[^<]*){0,2000}")  # HTML's parsing rules are quadratic in the depth
_ENTITY = re.compile(r"&(?:amp;)?(#\d{1,7};|#[xX][\da-fA-F]{1,6};|[a-zA-Z]\w{1,30};)")
_LINK_SIGNS = ("://", "www.", "WWW.", "mailto:", "cid:", ";base64,", "[image:")
# A link is ASCII, since Chinese goes on after one with no space. A full stop after it is the sentence's.
_URL = r"[!#-&*-;=?-Z\\^-z|~]*[\w/=#]"
_LINK = re.compile(
    rf"\b(?:(?:https?|ftp)://|www\.|mailto:|cid:(?=[\w.-]{{1,99}}@)){_URL}"
    r"|\[(?:cid|image):[^\[\]\n]{0,300}\]"
    r"|\bdata:[\w.+-]{1,40}/[\w.+=;-]{1,99};base64,(?:[\w+/]{60,}\r?\n(?=[\w+/]{20}|[\w+/]+=))*[\w+/]*=*",
    re.IGNORECASE | re.ASCII,
)
_LETTER = re.compile(r"[^\W_]")


def strip_markup(text: str) -> str:
    """A text that is nothing but markup stays as it is."""
    plain = strip_html(text)
    if (":" in plain or "w." in plain or "W." in plain) and any(sign in plain for sign in _LINK_SIGNS):
        plain = _LINK.sub(" ", plain)
    return plain if plain is text or _LETTER.search(plain) else text


def strip_html(text: str) -> str:
    """What a mail program would show. Links stay."""
    plain = _visible(text) if "<" in text and _is_html(text) else text
    if "&" in plain and _ENTITY.search(plain):
        plain = _ENTITY.sub(_character, plain)
    if plain is not text and "<" in plain and _is_html(plain):  # an export may have escaped the HTML itself
        plain = _visible(plain)
    return plain


def _character(entity: re.Match[str]) -> str:
    character = html.unescape(f"&{entity[1]}")
    return character if len(character) <= 2 else entity[0]  # "&notes;" is no entity, though "&not" is


def _is_html(text: str) -> bool:
    return any(tag[tag.lastindex or 0].lower() in _TAGS for tag in _SURE_TAG.finditer(text))


def _visible(text: str) -> str:
    from selectolax.lexbor import LexborHTMLParser

    closed = set(map(str.lower, _CLOSING.findall(text)))

    def prepared(opening: re.Match[str]) -> str:
        name, sign = (opening[1] or "").lower(), opening[2] or ""
        # A <script> or a <title> that never closes is one that the writer mentions.
        if not (name in _LEAD or name in closed or sign):
            return "&lt;" + opening[0][1:]
        return _LEAD.get(name, "" if sign.startswith(":") else " ") + opening[0]  # XML's fields are separate words

    parts = []
    for part in _TAGS_AT_ONCE.findall(_OPENING.sub(prepared, text)):
        tree = LexborHTMLParser(part.encode(errors="ignore"))
        tree.strip_tags(_UNSEEN)
        parts.append(tree.body.text() if tree.body else "")
    return "".join(parts).strip()
