"""The gql client library against the simulator of a real GraphQL application."""

import pytest

from support.serving import running
from support.story import CORPUS

pytestmark = pytest.mark.interop

CREATE = "mutation ($book: BookInput!) { createBook(input: {book: $book}) { bookEdge { node { nodeId title } } } }"
PAGE = """query ($after: Cursor) { books(first: 5, after: $after, orderBy: TITLE_ASC) {
    pageInfo { hasNextPage endCursor } nodes { title } } }"""
DELETE = "mutation ($nodeId: ID!) { deleteBookByNodeId(input: {nodeId: $nodeId}) { book { title } } }"


@pytest.fixture
def run():
    from gql import Client, GraphQLRequest
    from gql.transport.httpx import HTTPXTransport

    with running(CORPUS / "postgraphile" / "capture.har.gz") as server:
        transport = HTTPXTransport(f"{server.url}/graphql", trust_env=False)
        with Client(transport=transport) as session:
            yield lambda text, **variables: session.execute(GraphQLRequest(text, variable_values=variables))


def titles(run):
    found, after = [], None
    while True:
        page = run(PAGE, after=after)["books"]
        found += [book["title"] for book in page["nodes"]]
        if not page["pageInfo"]["hasNextPage"]:
            return found
        after = page["pageInfo"]["endCursor"]


def test_it_creates_pages_and_deletes(run):
    before = titles(run)

    book = run(CREATE, book={"authorId": 2, "title": "Kelp Forests", "shelfMark": "S-PEL-9"})["createBook"]["bookEdge"]
    assert titles(run) == sorted([*before, "Kelp Forests"])

    assert run(DELETE, nodeId=book["node"]["nodeId"])["deleteBookByNodeId"]["book"] == {"title": "Kelp Forests"}
    assert (titles(run), len(before)) == (before, 12)


def test_it_shows_the_simulators_refusal(run):
    from gql.transport.exceptions import TransportQueryError

    with pytest.raises(TransportQueryError, match=r"book\.isbn"):
        run("{ book(id: 1) { isbn } }")
