"""The product's own connections to the state database."""

import pytest
from psycopg_pool import PoolTimeout

from knowledge.state import keeper


@pytest.mark.full
def test_the_first_call_after_a_long_outage_connects_afresh(transactional_db):
    keeper.require_on()
    with keeper._pool.__wrapped__() as pool:
        name, pool.kwargs["dbname"] = pool.kwargs["dbname"], "away"
        with pytest.raises(PoolTimeout):
            pool.getconn()
        assert pool.get_stats()["pool_size"] == 0  # no attempt is sitting out a pause
        pool.kwargs["dbname"] = name
        with pool.connection() as connection:
            assert connection.info.dbname == name
