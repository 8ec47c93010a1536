"""Phone numbers and times as a team's people type them."""

import re
from dataclasses import dataclass
from datetime import UTC, datetime
from zoneinfo import ZoneInfo


@dataclass(frozen=True)
class Locale:
    region: str = "US"
    timezone: str = "UTC"

    def phone(self, typed: str) -> str | None:
        """The number in E.164, or None if it cannot be one."""
        if re.fullmatch(r"\+[1-9][0-9]{7,14}", typed):
            return typed
        import phonenumbers

        try:
            number = phonenumbers.parse(typed, self.region)
        except phonenumbers.NumberParseException:
            return None
        if phonenumbers.is_possible_number_with_reason(number) != phonenumbers.ValidationResult.IS_POSSIBLE:
            return None
        return phonenumbers.format_number(number, phonenumbers.PhoneNumberFormat.E164)

    def same_phone(self, one: str, other: str) -> bool:
        return (self.phone(one) or one) == (self.phone(other) or other)

    def local(self, moment: datetime) -> datetime:
        """`moment` on the team's clock. A time without an offset is already on it."""
        zone = ZoneInfo(self.timezone)
        return moment.astimezone(zone) if moment.tzinfo else moment.replace(tzinfo=zone)

    def instant(self, typed: str) -> datetime | None:
        """A typed time in UTC, since Python takes both of autumn's 1:30s in one zone for equal."""
        try:
            return self.local(datetime.fromisoformat(typed)).astimezone(UTC)
        except (ValueError, OverflowError):
            return None
