"""REST: one record is one operation, named by its path, and its method says what it is for."""

from rea_sim.events.recorded import Record
from rea_sim.model.operations import Intent, Operation

_INTENTS = {
    "GET": Intent.READ,
    "POST": Intent.SUBMIT,
    "PUT": Intent.REPLACE,
    "PATCH": Intent.CHANGE,
    "DELETE": Intent.REMOVE,
}


def operation(record: Record) -> Operation:
    return Operation(
        ordinal=record.ordinal,
        start=record.start,
        end=record.settled,
        intent=_INTENTS.get(record.method, Intent.PROBE),
        method=record.method,
        path=record.path,
        query=record.query,
        request=record.request,
        status=record.status,
        headers=record.headers,
        response=record.response,
        cached=record.cached,
        request_headers=record.request_headers,
        session=record.session,
    )
