"""Wraps a text as mail programs, web forms and help desks do. The wrappers and the names are model-written."""

import base64
import html
import textwrap

SYLLABLES = [consonant + vowel for consonant in "bdfghjklmnprstvz" for vowel in "aeiou"]
SURNAMES, GIVEN_NAMES = "陈林黄周吴徐孙马朱胡郭何高罗郑梁谢宋唐许", "明华强磊军洋勇艳杰娟涛超秀霞平刚桂英玲波"
ROLES = ["Office Manager", "Senior Buyer", "Head of Field Sales", "Project Engineer", "Accounts Assistant", "Director"]
DAYS, MONTHS = ["Mon", "Tue", "Wed", "Thu", "Fri"], ["Jan", "Feb", "Apr", "Aug", "Sep", "Oct", "Nov", "Dec"]

FOOTERS = [
    "{text}",
    "{text}\n\n--\n{name}\n{role} | Northgate Logistics plc\nM: +44 7700 {number} | {mail}\n{link}\n"
    "Northgate Logistics plc is registered in England and Wales under number 0482211. Views expressed here are the "
    "author's own and do not bind the company.",
    "CAUTION: external sender. Do not open attachments or follow links unless you know that they are safe.\n\n{text}"
    "\n\nMany thanks,\n{first}",
    "{text}\n\nGet Mailbird for Android<{link}>",
    "{text}\n\n-----Original Message-----\nFrom: Customer Care <care@example.com>\nSent: {date}\nTo: {name}\n"
    "Subject: Automatic reply [#{number}]\n\nDear {first}, our offices are shut at weekends and on public holidays. "
    "A colleague will look at your enquiry as soon as one is free. Meanwhile our guides are at {link}",
    "New submission from the contact page\nSubmitted: {date}\nReference: WEB-{number}\nYour comments:\n{text}\n"
    "I agree to the storage of my data under the privacy notice: yes",
    "{text}\n\n{chinese_name}\n远帆贸易有限公司 客户服务部\n电话：021-{number}\n"
    "免责声明：此邮件仅供指定收件人使用。如您误收，请立即通知发件人并删除，不得复制或传播。",
    "{text}\n\n[cid:image00{digit}.jpg@01DA{number}.5C7E]\nScanned for viruses by MailShield on {date}. "
    "No threat was found in this item, which {name} sent through gateway {digit}.",
]
PAGES = [
    '<html xmlns:o="urn:schemas-microsoft-com:office:office"><head><meta charset="utf-8"><style><!-- p.MsoNormal '
    '{{margin:0in; font-family:"Calibri"}} --></style><!--[if gte mso 9]><xml><o:shapedefaults spidmax="1026"/></xml>'
    "<![endif]--></head><body lang=EN-US><div class=WordSection1><p class=MsoNormal>{paragraphs}</p>"
    "</div></body></html>",
    '<!DOCTYPE html><TABLE role="presentation" WIDTH=600><TR><TD style="padding:24px"><FONT face=Verdana>{breaks}'
    '</FONT><TR><TD><a href="{link}"><img alt="" src="data:image/gif;base64,{image}"></a></TABLE>',
    '<div class="zd-comment" dir="auto">{breaks}&nbsp;&#8203;</div><script>track("{number}")</script>',
]


def wrapped(text, draw):
    """`draw` is a `random.Random`. Names, dates, numbers and links differ from one text to the next."""
    first, last = ("".join(draw.sample(SYLLABLES, 3)).title() for _ in range(2))
    day = f"{draw.choice(DAYS)}, {draw.randint(1, 28)} {draw.choice(MONTHS)} 2025"
    parts = {
        "first": first,
        "name": f"{first} {last}",
        "chinese_name": draw.choice(SURNAMES) + "".join(draw.sample(GIVEN_NAMES, 2)),
        "mail": f"{first}.{last}@example.com".lower(),
        "role": draw.choice(ROLES),
        "date": f"{day} {draw.randint(0, 23)}:{draw.randint(10, 59)}",
        "number": draw.randrange(10**5, 10**6),
        "digit": draw.randint(1, 9),
        "link": f"https://links.example.com/c/{draw.getrandbits(64):x}?utm_source=mail&id={draw.getrandbits(24):x}",
        "image": base64.b64encode(draw.randbytes(150)).decode(),
    }
    before, after = (part.format(**parts) for part in draw.choice(FOOTERS).split("{text}"))
    layout = draw.random()
    if layout < 0.25:  # a mail program broke the long lines
        width = draw.randint(50, 78)
        before, after = ("\r\n".join(_filled(line, width) for line in part.split("\n")) for part in (before, after))
    text = before + text + after
    if layout > 0.85:  # an export put everything on one line
        text = " ".join(text.split())
    if draw.random() < 0.5:
        return text
    lines = html.escape(text).splitlines()
    paragraphs = "<o:p></o:p></p><p class=MsoNormal>".join(lines)
    return draw.choice(PAGES).format(paragraphs=paragraphs, breaks="<br />".join(lines), **parts)


def _filled(line, width):
    return textwrap.fill(line, width, break_long_words=False, break_on_hyphens=False)
