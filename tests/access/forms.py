"""What a browser would send of a page's form, if nothing were typed into it."""

from collections import defaultdict
from html.parser import HTMLParser


class _Controls(HTMLParser):
    def __init__(self):
        super().__init__()
        self.forms, self._values = [], defaultdict(list)
        self._list, self._text, self._templates = None, None, 0

    def handle_starttag(self, tag, attributes):
        given = dict(attributes)
        name, kind = given.get("name"), given.get("type")
        if tag == "template":
            self._templates += 1
        elif tag == "form":
            self.forms.append(values := defaultdict(list))
            self._values = values
        elif self._templates or "disabled" in given or "form" in given:
            return
        elif tag == "select":
            self._list = (name, "multiple" in given)
        elif tag == "option" and self._list:
            self._choose(*self._list, given.get("value") or "", "selected" in given)
        elif tag == "textarea":
            self._text = name
        elif tag == "input" and kind in ("checkbox", "radio"):
            self._values[name] += [given.get("value", "on")] * ("checked" in given)
        elif tag == "input" and kind not in ("submit", "file"):
            self._values[name].append(given.get("value") or "")

    def handle_endtag(self, tag):
        self._templates -= tag == "template"
        self._text = None
        if tag == "select":
            self._list = None

    def handle_data(self, text):
        if self._text:
            self._values[self._text].append(text.removeprefix("\n"))

    def _choose(self, name, is_multiple, value, is_selected):
        if is_multiple:
            self._values[name] += [value] * is_selected
        elif is_selected or not self._values[name]:
            self._values[name] = [value]


def untouched_form(html):
    """The page's largest."""
    controls = _Controls()
    controls.feed(html)
    largest = max(controls.forms, key=len)
    return {
        name: sent for name, sent in largest.items() if name not in (None, "csrfmiddlewaretoken")
    }
