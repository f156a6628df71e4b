"""Reading the console's pages as a person does, through Django's test client."""

import html
import re

from django.utils.html import strip_tags


def words(response):
    return " ".join(html.unescape(strip_tags(response.content.decode())).split())


def submit(person, path, **fields):
    """The page that a form leads to."""
    response = person.browser.post(path, fields, follow=True)
    assert response.status_code == 200, words(response)
    return response


def errors_of(response):
    return response.context["adminform"].form.errors


def secret_on(response):
    return re.search(r'id="secret">(.*?)<', response.content.decode())[1]
