"""The table of proposers. The first row whose rule survives every sample explains the place.

Rules that read the call precede generators, or an id that the client chose would be replaced by one made up. Rules that
one call is enough for precede those that must be searched for. The tables in docs/rules.md are generated from this.
"""

from rea_sim.learn.rules import changes, copies, generators, keyed_arrays, receipts, references, structures, texts
from rea_sim.learn.rules.goals import Goal, Needs, Place, Proposer
from rea_sim.model.rules.base import Rule

CREATED, CHANGED, VERSION = Place.CREATED, Place.CHANGED, Place.VERSION
SENT, FED, ANSWER = Place.SENT, Place.FED, Place.ANSWER
ANYWHERE = CREATED | CHANGED | SENT | FED | ANSWER
ONE, REPEATED, TWO = Needs.ONE_CALL, Needs.REPEATED, Needs.TWO_SAMPLES


def _judged(goal: Goal, rule: Rule) -> bool:
    """For a proposer that has tried its rule on the samples itself."""
    return True


_where_held, _where_moved = generators.holds_where_held, generators.holds_where_moved
_in_parts, _same_entities = structures.holds_in_parts, references.holds_the_same_entities

# fmt: off
TABLE: tuple[Proposer, ...] = (
    Proposer("held-clock", generators.held_clock, VERSION, ONE, role="held-clock", holds=_judged,
             meaning="a clock that must be sent as held, and is then stamped"),
    Proposer("unique", generators.replaced, VERSION, ONE, role="replaced",
             meaning="a new UUID, whatever was sent"),
    Proposer("increment", generators.increment, VERSION, TWO, role="held-clock",
             meaning="a number that must be sent as held, and then grows by one"),
    Proposer("revision", generators.revision, CREATED | CHANGED | VERSION, REPEATED, role="held-clock", holds=_judged,
             meaning="a token around a number that grows with each update; a hash in it is unknown"),
    Proposer("case", changes.operated, SENT, REPEATED, role="operated",
             meaning='what a sent operation, such as `{"op": "increment", "by": 2}`, makes of the held value'),
    Proposer("entity", receipts.shown, ANSWER, ONE, holds=_judged,
             meaning="the written entity or document, with the recorded fields"),
    Proposer("identity", receipts.identity, ANSWER, ONE,
             meaning="the entity's id, or a text around it"),
    Proposer("field", receipts.field, ANSWER, ONE,
             meaning="a field of the entity"),
    Proposer("revision", receipts.revision, ANSWER, ONE, holds=_judged,
             meaning="the entity's next revision"),
    Proposer("count", receipts.count, ANSWER, ONE,
             meaning="how many entities were written, also inside a sentence"),
    Proposer("entities", receipts.each_written, ANSWER, ONE, holds=_in_parts,
             meaning="one element for each entity written"),
    Proposer("echo", copies.echo, SENT, ONE, rivals=keyed_arrays.added_to,
             meaning="the member of the same name"),
    Proposer("copy", copies.long_copy, CREATED, ONE,
             meaning="a string of 8 or more characters from elsewhere in the body"),
    Proposer("path", copies.path, CREATED, ONE,
             meaning="a path value"),
    Proposer("argument", copies.argument, CREATED | CHANGED, ONE,
             meaning="the query parameter of the same name"),
    Proposer("filled", changes.filled_in, CHANGED, REPEATED,
             meaning="as held, or empty where the entity lacked it"),
    Proposer("cleared", changes.reset, CHANGED, REPEATED,
             meaning="the default that a create gives it"),
    Proposer("combined", changes.by_value, CHANGED, ONE,
             meaning="the held array, with the value in the path removed or renamed"),
    Proposer("borrowed", changes.borrowed, FED, REPEATED, holds=_same_entities,
             meaning="what a create of the type makes of the same member"),
    Proposer("slug", copies.slug, CREATED | CHANGED | FED, ONE,
             meaning="the slug of a member"),
    Proposer("encoded", texts.encoded_key, CREATED, TWO,
             meaning="an id that is base64 of an array of sent values"),
    Proposer("identity", generators.identity, CREATED, ONE,
             meaning="the next number, also after a prefix such as `a9`; or a UUID or token of the recorded form"),
    Proposer("clock", generators.own_clock, CHANGED, TWO,
             meaning="the time of the write, unless the call sends only references"),
    Proposer("clock", generators.clock, CREATED | CHANGED | ANSWER, ONE, holds=_where_moved,
             meaning="the time of the write, in the recorded format, also inside a new entity's object"),
    Proposer("nested-clock", generators.nested_clock, CHANGED, ONE, holds=_where_held,
             meaning="the held object, with the time of the write in it"),
    Proposer("increment", generators.increment, CHANGED, ONE, holds=_where_held,
             meaning="one more than it was"),
    Proposer("sequence", generators.sequence, CREATED, ONE, rivals=copies.unstored_arguments,
             meaning="one more than the highest, also as digit groups such as `000-005`"),
    Proposer("unique", generators.unique, CREATED | CHANGED, ONE,
             meaning="a new UUID or token that no entity of the type holds"),
    Proposer("stamp", changes.stamp, CHANGED, ONE,
             meaning="the recorded acting user"),
    Proposer("derived", changes.derived, FED, ONE, role="derived",
             meaning="the recorded value, for the recorded member only"),
    Proposer("renewed", generators.renewed, CHANGED, ONE, holds=_where_held,
             meaning="the held value, with new UUIDs inside it"),
    Proposer("copy", copies.original, CREATED, ONE,
             meaning="the same field of the entity that the call copies"),
    Proposer("template", texts.around_fields, CREATED, ONE, follows=True,
             meaning="a text around a generated or copied value"),
    Proposer("reference", references.reference, CREATED | CHANGED | SENT | FED, REPEATED, holds=_same_entities,
             meaning="the entities that the call names by id or by name"),
    Proposer("encoded", texts.encoded, ANYWHERE, ONE,
             meaning="base64 or JSON text of a value that another row gives"),
    Proposer("constant", copies.constant, CREATED | ANSWER, ONE,
             meaning="as recorded"),
    Proposer("cleared", changes.cleared, CHANGED, ONE,
             meaning="empty, when calls that differ in members leave it out"),
    Proposer("set", changes.set_value, CHANGED, ONE,
             meaning="the constant that an action, or every one of several calls, gives it"),
    Proposer("sequence", generators.sequence, CHANGED, TWO,
             meaning="one more than the highest"),
    Proposer("copy", copies.copies, ANYWHERE, TWO, rivals=copies.other_copies,
             meaning="any value of the call, the entity or a parent"),
    Proposer("unique", generators.token, CREATED | CHANGED | ANSWER, TWO,
             meaning="a token that differs in every call"),
    Proposer("sequence", generators.numbered, CREATED, TWO, rivals=copies.unstored_arguments,
             meaning="the next number among the entities with the same parent"),
    Proposer("transform", copies.transformed, ANYWHERE, TWO, rivals=copies.other_transforms,
             meaning="a value in another case, JSON type or time format; its length, keys or first element"),
    Proposer("later", generators.later, CREATED | CHANGED | FED, TWO,
             meaning="a held time or that of the write, plus a sent or constant span"),
    Proposer("template", texts.templated, ANYWHERE, TWO,
             meaning="a text around any values"),
    Proposer("piece", texts.cut, CREATED | CHANGED | ANSWER, TWO,
             meaning="what stands before or after a separator in a sent text, or a text around such pieces"),
    Proposer("keyed", keyed_arrays.keyed, CREATED | CHANGED | SENT | FED, REPEATED,
             meaning="the held array, or one that the application adds, with the elements of some key set or removed"),
    Proposer("combined", changes.combined, CHANGED | SENT | FED, TWO,
             meaning="the held value, with a sent one added, merged, appended or removed; or its opposite"),
    Proposer("combined", copies.computed, CREATED | CHANGED | FED, TWO,
             meaning="the sum, difference or product of two numbers, or a multiple of one"),
    Proposer("reference", references.resolved, CREATED | CHANGED | FED, TWO,
             meaning="the id of the entity that the call names otherwise"),
    Proposer("structure", structures.rekeyed, CREATED, TWO,
             meaning="the recorded object, with a member named after the entity"),
    Proposer("each", structures.each_element, ANYWHERE, ONE, holds=_in_parts,
             meaning="one element for each that the call sent"),
    Proposer("structure", structures.members, ANYWHERE, ONE, holds=_in_parts,
             meaning="an object that starts as held, as sent or empty, with a row for each member that differs"),
    Proposer("structure", structures.by_position, CREATED | ANSWER, ONE, holds=_in_parts,
             meaning="an array of one length, with a row for each element"),
    Proposer("inherited", copies.inherited, CREATED, TWO,
             meaning="a parent's field, or what the rest of the collection holds"),
    Proposer("case", receipts.when_operated, ANSWER, TWO,
             meaning="a field that is shown only when the call sent an operation on it"),
    Proposer("minted", receipts.minted, ANSWER, TWO,
             meaning="as recorded, where any value would do: a duration or a request id"),
)
# fmt: on
