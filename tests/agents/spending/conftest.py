import pytest


@pytest.fixture
def dear(world):
    """Makes agents whose every word costs a cent. A reply of 30 fills their `max_tokens`."""

    def make(api_name="words-30-0", **keys):
        model = world.model(api_name, input_usd_per_million="0", output_usd_per_million="10000")
        return world.agent(model=model, settings={"max_tokens": 30}, visibility="public", **keys)

    return make
