"""A mail server on loopback."""

from email import message_from_bytes, policy

import pytest
from aiosmtpd.controller import Controller

from tests.support.product import free_port


class Mailbox:
    def __init__(self):
        self.refusals, self.received = [], []

    async def handle_DATA(self, server, session, envelope):
        message = message_from_bytes(envelope.content, policy=policy.default)
        self.received.append((envelope.rcpt_tos, message))
        return self.refusals.pop(0) if self.refusals else "250 OK"


@pytest.fixture
def mailbox(settings):
    server = Controller(Mailbox(), hostname="127.0.0.1", port=free_port(), server_hostname="mail")
    server.start()
    settings.EMAIL_BACKEND = "django.core.mail.backends.smtp.EmailBackend"
    settings.EMAIL_HOST, settings.EMAIL_PORT = server.hostname, server.port
    settings.DEFAULT_FROM_EMAIL = "Agents <agents@example.org>"
    settings.PUBLIC_URL = "https://agents.example.org"
    yield server.handler
    server.stop()
