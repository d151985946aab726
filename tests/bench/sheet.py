"""Prints figures and targets as they come, and the targets again at the end."""

import operator
from collections.abc import Mapping, Sequence
from statistics import median

RELATIONS = {"<": operator.lt, "<=": operator.le, ">=": operator.ge}


def number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"


class Sheet:
    def __init__(self) -> None:
        self.title = ""
        self.verdicts: list[tuple[bool, str]] = []

    def heading(self, title: str) -> None:
        self.title = title
        print(f"\n{title}")

    def note(self, text: str) -> None:
        print(f"  {text}")

    def figures(self, unit: str, rows: Mapping[str, Sequence[float]]) -> dict[str, float]:
        """Returns the medians. The last column is the ratio to the first row."""
        medians = {name: median(values) for name, values in rows.items()}
        first = next(iter(medians.values()))
        print(f"  {unit:<44}{'median':>10}{'least':>10}{'most':>10}{'spread':>8}{'ratio':>9}")
        for name, values in rows.items():
            middle = medians[name]
            cells = "".join(f"{number(cell):>10}" for cell in (middle, min(values), max(values)))
            spread = f"{(max(values) - min(values)) / middle:.0%}" if middle > 0 else "-"
            ratio = f"{middle / first:.3f}" if first > 0 else "-"
            print(f"    {name:<42}{cells}{spread:>8}{ratio:>9}")
        return medians

    def target(self, what: str, value: float, relation: str, limit: float) -> None:
        holds = bool(RELATIONS[relation](value, limit))
        line = f"{what}: {number(value)}, target {relation} {number(limit)}"
        self.verdicts.append((holds, f"{self.title}: {line}"))
        print(f"  {'holds ' if holds else 'MISSED'}  {line}")

    def summary(self) -> None:
        missed = [line for holds, line in self.verdicts if not holds]
        if self.verdicts:
            print(f"\n{len(self.verdicts) - len(missed)} of {len(self.verdicts)} targets hold.")
        for line in missed:
            print(f"  MISSED  {line}")
