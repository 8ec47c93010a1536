"""The words in a name, a key or a heading."""

import re


def words_of(label: str) -> str:
    """`ServiceArea`, `service_area` and `Service area` are the same words."""
    return " ".join(re.findall(r"[^\W_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", label))).lower()


def mentions(label: str, pattern: str) -> bool:
    return re.search(rf"\b(?:{pattern})\b", words_of(label)) is not None
