"""Everything in a release but its results: the user's own parameters and the public schema."""

from inlier._accounting.bill import Bill
from inlier._domains.scalars import to_json_value
from inlier._parameters import fraction_text
from inlier._query.source import Schema, merged_where
from inlier._release.job import CalibratedJob
from inlier._result import contributions, wording
from inlier._result.document import FORMAT, Document, format_of, type_fields


def terms(calibrated: CalibratedJob, schema: Schema, bill: Bill) -> Document:
    request, selection = calibrated.job.request, calibrated.job.binding.selection
    space = calibrated.job.setting.space
    value_type = space.value_type
    negative, positive = map(list, selection.classes)
    labelling = {"label": selection.label, "classes": {"negative": negative, "positive": positive}}
    optional = {
        "conditions": list(selection.conditions),
        "missing": {name: list(codes) for name, codes in selection.missing},
        "kinds": dict(selection.kinds),
        "combine": selection.combine,
        "weight": selection.weight,
    }
    has_weights = calibrated.job.setting.plan.weight is not None
    document = {
        "format": FORMAT,
        "statistic": request.statistic.name,
        "column": selection.column,
        "kind": value_type.kind,
        "type": type_fields(value_type),
        "schema": "detected" if schema.detected else "declared",
        "by": list(selection.by),
        # It depends on the bound, so it waits for any that is chosen.
        "group_threshold": calibrated.mechanism.group_threshold if calibrated.reserved is None else None,
        "where": merged_where(selection.where),
        **{name: given for name, given in optional.items() if given},
        "lower": None if request.lower is None else to_json_value(space.lower, value_type),
        "upper": None if request.upper is None else to_json_value(space.upper, value_type),
        **({"max_weight": selection.max_weight} if has_weights else {}),
        **request.statistic.fields,
        **({"reference": dict(selection.reference)} if selection.reference else {}),
        **({} if selection.label is None else labelling),
        "privacy": {
            "epsilon": fraction_text(bill.epsilon),
            "delta": fraction_text(bill.delta),
            "neighbors": bill.neighbors,
            **({"accounting": "zcdp", "rho": fraction_text(bill.rho)} if bill.accounting == "zcdp" else {}),
            **_contributions(calibrated),
        },
    }
    return document | {"format": format_of(document), "description": wording.description(document)}


def _contributions(calibrated: CalibratedJob) -> Document:
    selection, bound = calibrated.job.binding.selection, calibrated.job.setting.plan.bound
    chosen = [choice.option for choice in calibrated.choices]
    groups = bound.groups if selection.groups_per_unit == "auto" else selection.groups_per_unit
    return {
        "unit": selection.unit,
        "rows_per_unit": "auto" if "rows_per_unit" in chosen else bound.rows,
        "groups_per_unit": "auto" if "groups_per_unit" in chosen else groups,
        **({"bounding": "scaled"} if selection.unit is not None and bound.scale > 1 else {}),
        **({"chosen_privately": chosen} if chosen else {}),
    }


def completed(fixed: Document, found: Document) -> Document:
    """A whole release, from its terms and what its run found. Bounds that were chosen take their places."""
    document = fixed | found
    if chosen := document.pop("chosen", None):
        privacy = document["privacy"] = dict(document["privacy"])
        for option, bound in chosen.items():
            (privacy if option in privacy else document)[option] = bound
        document["description"] = wording.description(document)
    return document


def purpose(document: Document) -> str:
    """What a ledger records of a release."""
    label = f" for {document['label']}" if "label" in document else ""
    scope = wording.scope(document) + wording.readings(document) + contributions.weighting(document)
    if chosen := document["privacy"].get("chosen_privately"):
        scope += f", with {' and '.join(chosen)} chosen privately"
    return f"{document['statistic']} of {contributions.measured(document)}{label}{scope}"
