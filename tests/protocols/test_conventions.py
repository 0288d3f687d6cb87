"""One application, in the conventions of many servers. Each simulator answers new calls as its application does."""

import pytest

from support import graphql_gardens, rpc_gardens
from support.garden import differences


@pytest.mark.parametrize("convention", [*graphql_gardens.CONVENTIONS, *rpc_gardens.CONVENTIONS])
def test_a_second_visit_is_answered_from_the_first(convention):
    assert list(differences(convention)) == []
