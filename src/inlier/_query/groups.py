"""How groups are named."""

import re
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal

from inlier._domains.exact_values import is_numeral
from inlier._domains.scalars import to_code
from inlier._domains.value_type import Code, ValueType
from inlier._query.keys import canonical_cell, canonical_key, composed, key_of_code

Period = Literal["quarter", "month"]

MAX_DECLARED_GROUPS = 1_000_000

_PERIOD = {"quarter": re.compile("([0-9]{4})-Q([1-4])"), "month": re.compile("([0-9]{4})-(0[1-9]|1[0-2])")}
_PER_YEAR = {"quarter": 4, "month": 12}
_EXAMPLES = {"quarter": "2024-Q4", "month": "2024-12", "date": "2024-12-31", "time": "18:00:00"}


@dataclass(frozen=True)
class Naming:
    """One spelling for each number, and one number for each spelling.

    The numbers are codes of `value_type`, or else count a `period` from the start of year 0.
    """

    value_type: ValueType
    period: Period | None = None

    def key(self, code: Code) -> str:
        if self.period is None:
            return str(key_of_code(code, self.value_type))
        year, part = divmod(code, _PER_YEAR[self.period])
        return f"{year:04}-Q{part + 1}" if self.period == "quarter" else f"{year:04}-{part + 1:02}"

    def find(self, spelling: str) -> Code | None:
        """The number with this spelling, or None if there is none."""
        if self.period is not None:
            parts = _PERIOD[self.period].fullmatch(spelling)
            return int(parts[1]) * _PER_YEAR[self.period] + int(parts[2]) - 1 if parts else None
        if self.value_type.kind == "category":
            spellings, spelling = self.all(), composed(spelling)
            return spellings.index(spelling) if spelling in spellings else None
        code = to_code(spelling, self.value_type)
        return code if code is not None and self.key(code) == spelling else None

    def code(self, spelling: str) -> Code:
        code = self.find(spelling)
        assert code is not None, "it was checked"
        return code

    def all(self) -> tuple[str, ...]:
        """The groups in their own order, if the expression alone gives them, which makes them public."""
        return tuple(canonical_cell(category) or "" for category in self.value_type.categories)

    def checked(self, typed: str, name: str, argument: str) -> str:
        """The spelling of a group that a user lists."""
        is_number = self.period is None and self.value_type.kind in ("integer", "number")
        spelling = str(canonical_key(Decimal(typed))) if is_number and is_numeral(typed) else composed(typed)
        if self.find(spelling) is None:
            example = _EXAMPLES.get(self.period or self.value_type.kind, "12")
            groups = ", ".join(map(repr, self.all()[:12])) or f"written like {example}"
            raise ValueError(
                f"{argument} lists {typed!r:.60}, but the groups of {name} are {groups}: mend it"
            )
        return spelling
