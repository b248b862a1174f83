"""Ids, keys, labels and filter cells as tokens: values that are equal exactly when their canonical keys are.

The engine groups and joins on tokens. They are spelled here, so no engine's formatting can differ.
"""

from decimal import Decimal, InvalidOperation
from typing import Any, NamedTuple

from inlier._domains.value_type import TEMPORAL_KINDS, ValueType
from inlier._execute.sql.dialect import Dialect, SqlColumn, Storage, clamp, storage_of
from inlier._query.groups import Naming
from inlier._query.keys import WHOLE_NUMERAL, canonical_key

_TEXT = ValueType("text")


class Tokens(NamedTuple):
    value_type: ValueType
    expression: str
    naming: Naming | None = None  # of a derived key

    @property
    def storage(self) -> Storage:
        return storage_of(self.value_type)

    def key(self, token: Any) -> str:
        """The canonical key. Text and decimals of no fixed scale are held whole, and the rest as codes."""
        if self.value_type.kind == "text":
            return str(token, "utf-8")
        if self.storage == "decimal":
            return str(canonical_key(Decimal(token)))
        return (self.naming or Naming(self.value_type)).key(int(token) if self.storage == "wide" else token)

    def find(self, key: str) -> Any:
        """The token with this key, or None if the column cannot hold one."""
        if self.value_type.kind == "text" or self.storage == "decimal":
            token: Any = key.encode(errors="replace") if self.storage == "bytes" else _plain_decimal(key)
            return token if token is not None and self.key(token) == key else None
        return (self.naming or Naming(self.value_type)).find(key)


def _plain_decimal(spelling: str) -> Decimal | None:
    try:
        number = Decimal(spelling)
    except InvalidOperation:
        return None
    return None if number.is_nan() or "e" in spelling.lower() else number


def id_tokens(column: SqlColumn, dialect: Dialect, *, is_code: bool) -> Tokens:
    """Two different ids never share a token: merging units would let one displace another's rows."""
    value_type, text = column.value_type, column.text
    if text is not None and value_type.kind in ("text", "category"):
        tidy = dialect.tidied(text)
        if not is_code:
            is_whole = f"{text} LIKE '%.0%' AND {dialect.matches(dialect.trimmed(text), WHOLE_NUMERAL)}"
            tidy = f"CASE WHEN {is_whole} THEN split_part({dialect.trimmed(text)}, '.', 1) ELSE {tidy} END"
        return Tokens(_TEXT, dialect.utf8(tidy))
    if value_type.kind in TEMPORAL_KINDS:
        return Tokens(value_type, _within(column.code, *value_type.limits() or ()))
    return Tokens(value_type, column.code)


def key_tokens(column: SqlColumn, dialect: Dialect) -> Tokens:
    value_type, code = column.value_type, column.code
    if value_type.kind not in ("date", "datetime", "time"):
        return id_tokens(column, dialect, is_code=True)
    return Tokens(value_type, clamp(code, *value_type.limits() or (None, None)))


def _within(code: str, least: int = 0, greatest: int = 0) -> str:
    return f"CASE WHEN {code} BETWEEN {least} AND {greatest} THEN {code} END"
