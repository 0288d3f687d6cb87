"""Read views as JSON."""

from collections.abc import Iterable

from rea_sim.inspect.names import field_name
from rea_sim.model.lists import ListView
from rea_sim.model.model import Model
from rea_sim.model.rules.transforms import Transform
from rea_sim.model.shapes import Shape
from rea_sim.model.views import DocumentView, ItemView, RecordedView, View
from rea_sim.values.json import Object
from rea_sim.values.pointers import spell


def view_document(view: View, model: Model) -> Object:
    written: Object = {"tool": view.tool, "shape": view.shape, "reason": None}
    match view:
        case RecordedView():
            written["reason"] = view.reason
        case DocumentView():
            written |= {"path": view.path, "record_ordinals": [view.ordinal]}
        case ItemView():
            written |= _item(view)
        case ListView():
            written |= _list(view)
    if not isinstance(view, RecordedView):
        written["per_response_members"] = [spell(pointer) for pointer in view.per_response]
    if view.tool in model.absences:
        written["missing_record_ordinal"] = model.absences[view.tool]
    if view.tool in model.spoilers:
        written["declined_after"] = sorted(model.spoilers[view.tool])
    return written


def _item(view: ItemView) -> Object:
    return {
        "type": view.route.type,
        "pointer": spell(view.pointer),
        **({"field": field_name(view.field)} if view.field else {}),
        **_fields(look.shape for look in view.looks.values()),
        "record_ordinals": sorted({look.ordinal for look in view.looks.values()}),
    }


def _list(view: ListView) -> Object:
    whole = sorted(line.ordinal for line in view.lines if line.whole)
    return {
        "type": view.route.type,
        "pointer": None if view.pointer is None else spell(view.pointer),
        "membership": "all" if len(whole) == len(view.lines) else "recorded",
        "all_record_ordinals": whole,
        **_fields(view.shapes.values()),
        "query": view.query.describe() if view.query.roles or view.query.skeletons else None,
        "record_ordinals": sorted(line.ordinal for line in view.lines),
    }


def _fields(found: Iterable[Shape]) -> Object:
    shapes = list(found)
    in_order = {
        name
        for shape in shapes
        for name, rule in shape.spelled
        if any(isinstance(part, Transform) and part.function == "sorted" for part in rule.walk())
    }
    return {
        "fields": sorted({field_name(name) for shape in shapes for name in shape.shown}),
        "sorted_arrays": sorted(in_order),
    }
