from datetime import UTC, datetime

import pytest

from core import webhooks
from tests.support.receiver import SECRET

EVENT = webhooks.Event("one", "test.sent", datetime(2026, 1, 1, tzinfo=UTC), {})


def test_the_signature_is_that_of_the_standards_own_example():
    secret, id = "whsec_MfKQ9r8GKYqrTwjUPD8ILPZIo2LaLaSw", "msg_p5jXN8AQM9LWM0D4loKWxJek"
    signed = webhooks.signature(secret, id, 1614265330, b'{"test": 2432232314}')
    assert signed == "v1,g0hM9SsE+OTPJTGt/tmIKtSyZlE3uFJELVlNIOLJ1OE="


async def test_only_a_2xx_is_a_delivery_and_a_redirect_is_not_followed(receiver):
    to = webhooks.Receiver(receiver.url, SECRET, allow_private=True)
    for status, retryable in [(500, True), (302, True), (410, False)]:
        receiver.statuses.append(status)
        with pytest.raises(webhooks.Undelivered, match=str(status)) as raised:
            await webhooks.send(to, EVENT)
        assert raised.value.retryable is retryable
    await webhooks.send(to, EVENT)
    assert len(receiver.received) == 4


async def test_a_name_that_leads_to_a_private_address_is_refused_for_good(receiver):
    to = webhooks.Receiver(receiver.url.replace("127.0.0.1", "localhost"), SECRET)
    with pytest.raises(webhooks.Undelivered, match="private") as raised:
        await webhooks.send(to, EVENT)
    assert not raised.value.retryable and receiver.received == []
