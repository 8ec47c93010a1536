"""Text as a caller would say it, since a speech model reads 85003 as "eighty-five thousand and three"."""

import re

_PHONE = r"(?:\+\d{1,3}[ .-]?)?(?:\(\d{2,4}\) ?|\d{2,4}[ .-])?\d{3,4}[ .-]\d{3,4}|\+\d{7,15}"
_FIGURE = re.compile(
    rf"(?P<kept>[$£€] ?\d[\d,.]*|\d{{4}}-\d\d-\d\d|\d+(?:[,.]\d+)+(?![.\d])(?<!\.\d{{4}})"
    rf"|\d+ ?(?:%|dollars|pounds|euros))"
    rf"|(?<![\w@.])(?:(?P<phone>{_PHONE})|(?P<digits>\d{{4,}})|(?P<code>(?=[A-Z]*\d)(?=\d*[A-Z])[A-Z\d]{{5,}}))(?![\w@])"
)


def as_spoken(text: str) -> str:
    """Phone numbers, ZIP codes and references go digit by digit, and 1482 in pairs. Figures stay, for any language."""
    return _FIGURE.sub(_spoken, text)


def _spoken(found: re.Match[str]) -> str:
    text = found[0]
    if found["kept"] or re.fullmatch(r"(?:19|20)\d\d|[1-9]\d00|\d{3,4}[AP]M", text):
        return text
    if re.fullmatch(r"[1-9]\d[1-9]\d", text):
        return f"{text[:2]} {text[2:]}"
    groups = re.findall(r"[A-Z\d]+", text)
    if len(groups) == 1 and (parts := re.fullmatch(r"(1?)(\d{3})(\d{3})(\d{4})", groups[0])):
        groups = [*filter(None, parts.groups())]
    return ", ".join(" ".join(group) for group in groups)
