"""Phone numbers and email addresses that belong to nobody."""

import re
from collections.abc import Sequence
from zlib import crc32

# The ranges that regulators keep for drama. A region without one borrows North America's.
_FICTIONAL = re.compile(r"\+1\d{3}55501\d\d|\+447700900\d{3}|\+61[2378](5550|7010)\d{4}")
_PREFIXES = {"GB": "+4477009001", "AU": "+612555001"}
_EMAIL_DOMAIN = re.compile(r"\w@([\w-]+(?:\.[\w-]+)+)")


def is_fictional(number: str) -> bool:
    return _FICTIONAL.fullmatch(number) is not None


def fictional_numbers(seed: str, region: str, taken: Sequence[str]) -> list[str]:
    """Two numbers, local to the business where its own show an area code, and none of them its own."""
    local = next((number[:5] for number in taken if number.startswith("+1") and not _is_toll_free(number)), "+1202")
    prefix = _PREFIXES.get(region, f"{local}55501")
    numbers = [f"{prefix}{(crc32(seed.encode()) + step) % 100:02}" for step in range(100)]
    return sorted(numbers, key=lambda number: number in taken)[:2]


def _is_toll_free(number: str) -> bool:
    return number[2] == "8" and number[3] == number[4]


def real_email_domains(text: str) -> list[str]:
    reserved = re.compile(r"(.+\.)?example(\.(com|org|net))?|.+\.(test|invalid)", re.IGNORECASE)
    return [domain for domain in _EMAIL_DOMAIN.findall(text) if not reserved.fullmatch(domain)]
