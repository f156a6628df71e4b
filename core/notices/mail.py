"""Sending e-mail."""

import smtplib
import ssl
from email.utils import parseaddr

from django.conf import settings
from django.core.mail import EmailMessage
from django.template.loader import render_to_string

from core.accounts.models import User
from core.errors import AppError
from core.notices.models import Notice


class Unmailed(AppError):
    status = 502
    code = "mail_undelivered"

    def __init__(self, cause: str, *, retryable: bool = False) -> None:
        super().__init__(f"The e-mail was not sent. {cause}")
        self.retryable = retryable


class Unreachable(Unmailed):
    def __init__(self) -> None:
        super().__init__("The mail server could not be reached.", retryable=True)


def is_set_up() -> bool:
    return bool(settings.EMAIL_HOST)


def obstacle_for(person: User) -> str:
    """Why no mail can reach this person, or "" if it can."""
    if not is_set_up():
        return "Mail is not set up here: that takes the setting AGENTCONSOLE_SMTP_URL."
    return "" if person.email else "Your account has no e-mail address. An admin can add one."


def send_mail(notice: Notice, delivery_id: str) -> None:
    if obstacle := obstacle_for(notice.recipient):
        raise Unmailed(obstacle)
    body = render_to_string("notices/mail.txt", {"notice": notice, "origin": settings.PUBLIC_URL})
    send_text(notice.recipient.email, notice.title, body, delivery_id)


def send_text(address: str, subject: str, body: str, message_id: str) -> None:
    """One attempt. Give each attempt the same `message_id`, by which a mailbox drops a repeat."""
    domain = parseaddr(settings.DEFAULT_FROM_EMAIL)[1].rpartition("@")[2]
    headers = {"Message-ID": f"<{message_id}@{domain}>", "Auto-Submitted": "auto-generated"}
    try:
        EmailMessage(subject, body, to=[address], headers=headers).send()
    except smtplib.SMTPRecipientsRefused as error:
        ((status, _),) = error.recipients.values()
        raise _refusal("the address", status) from error
    except smtplib.SMTPAuthenticationError as error:
        raise _refusal("the user name or password", error.smtp_code) from error
    except smtplib.SMTPResponseException as error:
        raise _refusal("the message", error.smtp_code) from error
    except smtplib.SMTPNotSupportedError as error:
        raise Unmailed(
            "The mail server does not offer the TLS or sign-in that is set."
            " The operator should check AGENTCONSOLE_SMTP_URL."
        ) from error
    except ssl.SSLCertVerificationError as error:
        raise Unmailed("The mail server's certificate is not trusted.") from error
    except OSError as error:
        raise Unreachable from error


def _refusal(what: str, status: int) -> Unmailed:
    """In SMTP, only a 5xx is final."""
    return Unmailed(f"The mail server refused {what}, with code {status}.", retryable=status < 500)
