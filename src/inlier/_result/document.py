"""The JSON of a release (docs/release-format.md): writing it, checking it, and reading its values."""

import base64
import json
import math
from typing import Any, get_args

from inlier._domains.scalars import to_code, zone_of
from inlier._domains.value_type import NUMERIC_KINDS, Code, Kind, TimeUnit, ValueType
from inlier._parameters import checked_delta, checked_epsilon

FORMAT = 2  # the newest that can be read
# A reader of format 1 would misread any other statistic or kind, and a null in a group.
_FIRST_STATISTICS = ("interior-point", "median", "quantile", "bounds", "mean", "cdf", "threshold")
_FIRST_KINDS = ("number", "integer", "decimal", "date", "datetime", "duration", "text", "bytes", "category")
OK, TOO_LITTLE_DATA = "ok", "too-little-data"

Document = dict[str, Any]
Row = dict[str, Any]

_VALUE_FIELDS = ("estimate", "low", "high", "at", "clipped_low", "clipped_high")
RELATIVE_FIELDS = ("relative", "relative_low", "relative_high")
_NUMBER, _TEXT = ValueType("number"), ValueType("text")
_NULL = type(None)

# The JSON types of each known field. A field that may be null may also be left out.
_FieldTypes = dict[str, tuple[type, ...]]
_RELEASE: _FieldTypes = {
    "statistic": (str,),
    "column": (str, _NULL),
    "kind": (str,),
    "privacy": (dict,),
    "results": (list,),
    "type": (dict, _NULL),
    "schema": (str, _NULL),
    "description": (str, _NULL),
    "by": (list, _NULL),
    "where": (dict, _NULL),
    "conditions": (list, _NULL),
    "missing": (dict, _NULL),
    "kinds": (dict, _NULL),
    "combine": (str, _NULL),
    "weight": (str, _NULL),
    "max_weight": (int, float, _NULL),
    "group_threshold": (int, _NULL),
    "confidence": (int, float, _NULL),
    "margins": (bool, _NULL),
    "sampling": (bool, _NULL),
    "reference": (dict, _NULL),
    "bands": (int, _NULL),
    "label": (str, _NULL),
    "classes": (dict, _NULL),
    "advice": (str, _NULL),
    "publication": (str, _NULL),
    "preview": (bool, _NULL),
}
_PRIVACY: _FieldTypes = {
    "epsilon": (str,),
    "delta": (str,),
    "neighbors": (str,),
    "accounting": (str, _NULL),
    "rho": (str, _NULL),
    "unit": (str, _NULL),
    "rows_per_unit": (int,),
    "groups_per_unit": (int,),
    "bounding": (str, _NULL),
    "chosen_privately": (list, _NULL),
}
_TYPE: _FieldTypes = {
    "bits": (int, _NULL),
    "signed": (bool, _NULL),
    "precision": (int, _NULL),
    "scale": (int, _NULL),
    "unit": (str, _NULL),
    "zone": (str, _NULL),
}
_ROW: _FieldTypes = {
    "group": (dict,),
    "status": (str,),
    "q": (int, float, _NULL),
    "band": (int, _NULL),
    "count": (int, _NULL),
    "count_noise": (int, float, _NULL),
    "advice": (str, _NULL),
}


def format_of(document: Document) -> int:
    """The oldest format whose readers understand a release with these terms."""
    is_first = document["statistic"] in _FIRST_STATISTICS and document["kind"] in _FIRST_KINDS
    return 1 if is_first and not document.get("margins") else 2


def dumps(document: Document) -> str:
    """One field, and one result, to a line. ASCII, so that no user's text can steer a terminal."""
    encode = json.JSONEncoder(allow_nan=False).encode
    lines = []
    for name, value in document.items():
        if name == "results" and value:
            lines.append('"results": [\n    ' + ",\n    ".join(map(encode, value)) + "\n  ]")
        else:
            lines.append(f"{encode(name)}: {encode(value)}")
    return "{\n  " + ",\n  ".join(lines) + "\n}"


def loads(text: str | bytes) -> Document:
    if not isinstance(text, str | bytes | bytearray):
        raise TypeError(
            f"from_json takes the text of a release, not {type(text).__name__}: read the file first"
        )
    try:
        document = json.loads(
            text.removeprefix("\ufeff") if isinstance(text, str) else text,
            parse_float=_finite,
            parse_constant=_finite,
        )
    except (ValueError, RecursionError) as error:
        place = f" at line {error.lineno}" if isinstance(error, json.JSONDecodeError) else ""
        raise ValueError(
            f"this is not a release: its JSON is invalid or cut short{place}; "
            "give the text that to_json() or --format json wrote"
        ) from None
    if not isinstance(document, dict) or type(document.get("format")) is not int or document["format"] < 1:
        raise ValueError("this is not a release: it has no format number; write one with --format json")
    if "tables" in document and "statistic" not in document:
        raise ValueError("this is a publication, and not one release: inlier report draws all of its tables")
    if document["format"] > FORMAT:
        raise ValueError(
            f"this release has format {document['format']}, which is newer than {FORMAT}: upgrade inlier"
        )
    _check(document)
    return document


def _finite(numeral: str) -> float:
    if not math.isfinite(number := float(numeral)):
        raise ValueError("JSON has no infinities or NaN")
    return number


def _damaged(problem: str) -> ValueError:
    return ValueError(f"this release is damaged: {problem}; restore it from a copy")


def _check_field_types(fields: object, field_types: _FieldTypes, prefix: str) -> None:
    if not isinstance(fields, dict):
        raise _damaged(f"{prefix.rstrip('.')} is not an object")
    for name, types in field_types.items():
        if type(fields.get(name)) not in types:
            raise _damaged(f"{prefix}{name} " + ("has the wrong type" if name in fields else "is missing"))


def _check(document: Document) -> None:
    _check_field_types(document, _RELEASE, "")
    _check_field_types(document["privacy"], _PRIVACY, "privacy.")
    _check_field_types(document.get("type") or {}, _TYPE, "type.")
    try:
        checked_epsilon(document["privacy"]["epsilon"])
        checked_delta(document["privacy"]["delta"])
    except ValueError:
        raise _damaged("privacy.epsilon or privacy.delta is not a possible cost") from None
    for index, row in enumerate(document["results"]):
        _check_field_types(row, _ROW, f"results[{index}].")
    filters = (document.get("where") or {}).values()
    if not all(map(_is_texts, [group_columns(document), *filters])):
        raise _damaged("by and where must hold lists of text")
    readings = [list((document.get("kinds") or {}).values()), *(document.get("missing") or {}).values()]
    if not all(map(_is_texts, [document.get("conditions") or [], *readings])):
        raise _damaged("conditions, missing and kinds must hold text")
    if document.get("column") is None and document["statistic"] != "count":
        raise _damaged("column is missing")
    if not _is_texts(list((document.get("reference") or {}).values())):
        raise _damaged("reference must hold text")
    classes = document.get("classes")
    if classes is not None and not all(_is_texts(classes.get(side)) for side in ("negative", "positive")):
        raise _damaged("classes must hold negative and positive lists of text")
    if not _is_possible(column_type(document)):
        raise _damaged("type does not describe a column")
    by, types = set(group_columns(document)), value_fields(document)
    for index, row in enumerate(document["results"]):
        names = [name for name in row["group"].values() if name is not None or not document.get("margins")]
        if row["group"].keys() != by or not _is_texts(names):
            raise _damaged(f"results[{index}].group does not give text for each grouping column")
        if row["status"] == OK and row.get("estimate") is None:
            raise _damaged(f"results[{index}] is ok but has no estimate")
        for name, value_type in types.items():
            if shown(row, name) is not None and code_of(row[name], value_type) is None:
                raise _damaged(f"results[{index}].{name} is not of the kind {value_type.kind}")


def _is_texts(values: object) -> bool:
    return isinstance(values, list) and all(isinstance(value, str) for value in values)


def _is_possible(value_type: ValueType) -> bool:
    try:
        zone_of(value_type)
    except (KeyError, ValueError, OSError):
        return False
    widths = (16, 32, 64) if value_type.kind == "number" else (8, 16, 32, 64, 128)
    return (
        value_type.bits in (None, *widths)
        and value_type.unit in get_args(TimeUnit)
        and (value_type.precision is None or 0 < value_type.precision <= 1000)
        and abs(value_type.scale or 0) <= 1000
    )


def type_fields(value_type: ValueType) -> dict[str, Any]:
    """What a dtype adds to its kind. Categories stay out: pandas may have taken them from the data."""
    match value_type.kind:
        case "number":
            return {"bits": value_type.bits or 64}
        case "integer":
            return {"bits": value_type.bits, "signed": value_type.signed}
        case "decimal":
            return {"precision": value_type.precision, "scale": value_type.scale}
        case "datetime":
            return {"unit": value_type.unit, "zone": _zone_name(value_type)}
        case "duration":
            return {"unit": value_type.unit}
    return {}


def _zone_name(value_type: ValueType) -> str | None:
    zone = value_type.zone
    if zone is None or isinstance(zone, str):
        return zone
    if isinstance(name := getattr(zone, "key", None) or getattr(zone, "zone", None), str):
        return name
    # Each value carries its own offset, so UTC loses no instant.
    offset = zone.utcoffset(None)
    minutes = 0 if offset is None else round(offset.total_seconds() / 60)
    return (
        f"{'-' if minutes < 0 else '+'}{abs(minutes) // 60:02}:{abs(minutes) % 60:02}" if minutes else "UTC"
    )


def column_type(document: Document) -> ValueType:
    """Categories, and kinds from later versions, are read as text."""
    kind = document["kind"]
    if kind == "category" or kind not in get_args(Kind):
        return _TEXT
    given = document.get("type") or {}
    return ValueType(kind, **{name: given[name] for name in _TYPE if given.get(name) is not None})


def value_fields(document: Document) -> dict[str, ValueType]:
    """The type of each field of a result that holds a value."""
    types = dict.fromkeys(_VALUE_FIELDS, column_type(document))
    if document["statistic"] in ("cdf", "shares"):
        types["estimate"] = _NUMBER
    elif document["statistic"] == "gap":
        types = dict.fromkeys(types, gap_type(types["estimate"])) | dict.fromkeys(RELATIVE_FIELDS, _NUMBER)
    elif document["statistic"] == "mean":
        types["estimate"] = _mean_type(types["estimate"], document["results"])
    return types


def gap_type(column: ValueType) -> ValueType:
    """That of one value less another, which may not fit the column's own. Dates differ by whole days."""
    if column.kind in NUMERIC_KINDS:
        return ValueType(column.kind)
    return ValueType("integer") if column.kind == "date" else ValueType("duration", unit=column.unit)


def _mean_type(column: ValueType, rows: list[Row]) -> ValueType:
    """A mean is finer than its column's values. That of integers is text only where a float would round."""
    if column.kind == "decimal":
        return ValueType("decimal")
    if column.kind == "integer" and any(isinstance(row.get("estimate"), str) for row in rows):
        return ValueType("decimal")
    return _NUMBER if column.kind in ("number", "integer") else column


def group_columns(document: Document) -> list[str]:
    if (by := document.get("by")) is not None:
        return list(by)
    return list(document["results"][0]["group"]) if document["results"] else []


def shown(row: Row, name: str) -> Any:
    """A field of a result. With any status but ok, an unknown one too, there is no estimate."""
    is_estimate = name in ("estimate", "low", "high", *RELATIVE_FIELDS)
    return None if row["status"] != OK and is_estimate else row.get(name)


def code_of(value: Any, value_type: ValueType) -> Code | None:
    """Undo `to_json_value`. None if the value does not fit."""
    if isinstance(value, bool | list | dict):
        return None
    if value_type.kind == "bytes" and isinstance(value, str):
        try:
            return base64.b64decode(value, validate=True)
        except ValueError:
            return None
    return to_code(str(value) if value_type.kind == "text" else value, value_type)
