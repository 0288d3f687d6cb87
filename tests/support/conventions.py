"""One invented fruit shop, speaking each of the conventions that web frameworks give an API."""

import math
from urllib.parse import urlencode

from support.story import NOTHING, Story

FRUITS = "/api/fruits"
STOCK = {"Pear": 5, "Apple": 9, "Quince": 2, "Fig": 14, "Mango": 7, "Date": 3, "Lime": 11}


class Shop:
    """Plain JSON. A subclass changes how things are written, and never what happens."""

    creates, updates = "POST", "PATCH"
    page_names = "page", "page_size"

    def __init__(self):
        self.story, self.last_id, self.rows = Story(), len(STOCK), {}
        for id, (name, stock) in enumerate(STOCK.items(), 1):
            then = f"2020-02-0{id}T10:00:00.123Z"
            fields = {"name": name, "note": f"about {name.lower()}", "stock": stock, "ripe": id % 2 == 1}
            self.rows[id] = {"id": id, **fields, "created": then, "updated": then}

    # How a client writes

    def item(self, id):
        return f"{FRUITS}/{id}"

    def sent(self, fields, id=None):
        return fields

    def paging(self, number, size):
        return dict(zip(self.page_names, (number, size), strict=True))

    def sorting(self, field, descending):
        return {"ordering": "-" * descending + field}

    def filtering(self, field, text):
        return {field: text}

    # How the shop writes

    def shown(self, row):
        return row

    def one(self, row):
        return self.shown(row)

    def many(self, shown, total, number, size):
        return shown

    def created(self, row):
        return 201, self.one(row)

    def updated(self, row):
        return 200, self.one(row)

    def missing(self):
        return 404, {"detail": "Not found."}

    # What happens. Each call is recorded, and gives its request and its answer.

    def read(self, id):
        status, answer = (200, self.one(self.rows[id])) if id in self.rows else self.missing()
        return self._record("GET", self.item(id), status, answer)

    def list(self, where=None, sort=None, page=None):
        rows, query = list(self.rows.values()), {}
        if where:
            rows = [row for row in rows if row[where[0]] == where[1]]
            query |= self.filtering(where[0], str(where[1]).lower() if where[0] == "ripe" else where[1])
        if sort:
            rows.sort(key=lambda row: row[sort[0]], reverse=sort[1])
            query |= self.sorting(*sort)
        number, size = page or (1, 20)
        query |= self.paging(number, size) if page else {}
        shown = [self.shown(row) for row in rows[(number - 1) * size : number * size]]
        target = f"{FRUITS}?{urlencode(query)}" if query else FRUITS
        return self._record("GET", target, 200, self.many(shown, len(rows), number, size))

    def create(self, **fields):
        self.last_id += 1
        now, defaults = self.story.clock(3), {"name": "", "note": "", "stock": 0, "ripe": False}
        row = self.rows[self.last_id] = {"id": self.last_id, **defaults, **fields, "created": now, "updated": now}
        return self._record(self.creates, FRUITS, *self.created(row), self.sent(fields))

    def update(self, id, **fields):
        sent = self.sent(fields, id)
        self.rows[id] = {**self.rows[id], **fields, "updated": self.story.clock(3)}
        return self._record(self.updates, self.item(id), *self.updated(self.rows[id]), sent)

    def delete(self, id):
        del self.rows[id]
        return self._record("DELETE", self.item(id), 204, NOTHING)

    def _record(self, method, target, status, answer, sent=NOTHING):
        self.story.call(method, target, sent, answer, status)
        return (method, target, None if sent is NOTHING else sent), (status, None if answer is NOTHING else answer)


class Offsets(Shop):
    def paging(self, number, size):
        return {"first": (number - 1) * size, "max": size}

    def created(self, row):
        return 201, NOTHING

    def updated(self, row):
        return 204, NOTHING


class Resources(Shop):
    """Every field but the id is inside `attributes`."""

    page_names = "page[number]", "page[size]"

    def sent(self, fields, id=None):
        return {"data": {"type": "fruits", **({"id": str(id)} if id else {}), "attributes": fields}}

    def filtering(self, field, text):
        return {f"filter[{field}]": text}

    def shown(self, row):
        attributes = {name: value for name, value in row.items() if name != "id"}
        return {"type": "fruits", "id": str(row["id"]), "attributes": attributes}

    def one(self, row):
        return {"data": self.shown(row)}

    def many(self, shown, total, number, size):
        return {"data": shown, "meta": {"total": total}}


class Hypermedia(Shop):
    def paging(self, number, size):
        return {"page": number - 1, "size": size}

    def sorting(self, field, descending):
        return {"sort": f"{field},{'desc' if descending else 'asc'}"}

    def shown(self, row):
        return {**row, "_links": {"self": {"href": self.item(row["id"])}}}

    def many(self, shown, total, number, size):
        page = {"size": size, "totalElements": total, "totalPages": math.ceil(total / size), "number": number - 1}
        return {"_embedded": {"fruits": shown}, "page": page}


class Positions(Shop):
    def many(self, shown, total, number, size):
        before = (number - 1) * size
        span = {"from": before + 1, "to": before + len(shown)}
        return {"data": shown, "meta": {**span, "last_page": math.ceil(total / size), "per_page": size, "total": total}}


class WordedFilters(Shop):
    def paging(self, number, size):
        return {"$skip": (number - 1) * size, "$top": size}

    def sorting(self, field, descending):
        return {"$orderby": field + " desc" * descending}

    def filtering(self, field, text):
        return {"$filter": f"{field} eq {text if field == 'ripe' else repr(text)}"}

    def many(self, shown, total, number, size):
        return {"@count": total, "value": shown}


class SignedFilters(Shop):
    def filtering(self, field, text):
        return {"filter": f"({field}={text if field == 'ripe' else repr(text)})"}


class Tables(Shop):
    """There are no item paths: one row is a filter on the list."""

    def item(self, id):
        return f"{FRUITS}?id=eq.{id}"

    def sorting(self, field, descending):
        return {"order": f"{field}.{'desc' if descending else 'asc'}"}

    def filtering(self, field, text):
        return {field: f"eq.{text}"}

    def one(self, row):
        return [row]

    def missing(self):
        return 200, []


class OtherVerbs(Shop):
    creates, updates = "PUT", "POST"

    def sorting(self, field, descending):
        return {"sort_by": field, "order_by": "desc" if descending else "asc"}


class Wrapped(Shop):
    page_names = "pageNum", "pageSize"

    def one(self, row):
        return {"success": True, "result": {"fruit": row}}

    def many(self, shown, total, number, size):
        return {"success": True, "result": {"fruits": shown, "count": total}}


class Acknowledging(Shop):
    def created(self, row):
        return 200, {"message": "Fruit created", "id": row["id"]}

    def updated(self, row):
        return 200, {"message": "Fruit updated"}


class WholePuts(Shop):
    updates = "PUT"

    def sent(self, fields, id=None):
        return {**self.rows[id], **fields} if id else fields


class Capitalised(Shop):
    """Members are sent in lower case, and shown otherwise."""

    def shown(self, row):
        return {"ID" if name == "id" else name.title(): value for name, value in row.items()}


class Sparse(Shop):
    """A field that is empty, false or zero is left out."""

    def shown(self, row):
        return {name: value for name, value in row.items() if value}


class ShortSortNames(Shop):
    """`stock` sorts by a field that is shown as `stock_level`."""

    def sent(self, fields, id=None):
        return self.shown(fields)

    def shown(self, row):
        return {"stock_level" if name == "stock" else name: value for name, value in row.items()}


def recorded(shop):
    """A careful recording: everything is read first, and each write is read back."""
    shop.list()
    for id in 1, 2, 5, 99:
        shop.read(id)
    for asked in {"page": (1, 3)}, {"page": (2, 3)}, {"sort": ("name", False)}, {"sort": ("stock", True)}:
        shop.list(**asked)
    for where in ("ripe", True), ("name", "Fig"):
        shop.list(where)
    writes = (
        (8, lambda: shop.create(name="Kiwi", note="green and hairy", stock=4, ripe=True)),
        (9, lambda: shop.create(name="Cherry", stock=21)),
        (10, lambda: shop.create(name="Plum", note="dark one")),
        (2, lambda: shop.update(2, name="Apricot", stock=17)),
        (8, lambda: shop.update(8, note="now soft")),
        (3, lambda: shop.update(3, ripe=False, stock=1)),
        (4, lambda: shop.delete(4)),
        (9, lambda: shop.delete(9)),
    )
    for id, write in writes:
        write()
        shop.read(id)
        shop.list()
    return shop.story
