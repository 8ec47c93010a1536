"""A measurement beside its target, as a row of a Markdown table."""

from dataclasses import dataclass

HEADING = "| Figure | Dryline | Beside | Result | Target | |\n|---|---|---|---|---|---|"


@dataclass(frozen=True)
class Figure:
    name: str
    unit: str
    ours: float
    beside: dict[str, float]
    """The lowest is the one to beat."""
    most_times: float | None = None
    most_added: float | None = None

    @property
    def times(self):
        return self.ours / min(self.beside.values())

    @property
    def added(self):
        return self.ours - min(self.beside.values())

    @property
    def missed(self):
        if self.most_added:
            return self.added >= self.most_added
        return self.most_times is not None and self.times > self.most_times

    def __str__(self):
        beside = ", ".join(f"{name} {self._amount(value)}" for name, value in self.beside.items())
        if self.most_times:
            result, target = f"{self.times:.2f}×", f"at most {self.most_times:g}×"
        else:
            result, target = (
                f"+{self._amount(self.added)}",
                f"under +{self.most_added:g} {self.unit}" if self.most_added else "",
            )
        verdict = "**missed**" if self.missed else "held" if target else ""
        return f"| {' | '.join([self.name, self._amount(self.ours), beside, result, target, verdict])} |"

    def _amount(self, value):
        return f"{value:.{0 if value >= 50 else 2}f} {self.unit}" if self.unit else f"{value:g}"
