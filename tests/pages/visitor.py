"""A browser with no JavaScript: it reads a page's forms, and sends them as a browser would."""

import re
import time
from contextlib import ExitStack
from html.parser import HTMLParser

import httpx

from dryline.store.keys import Keys

ADMIN = "the-first-admin-key"


class Form(dict):
    def __init__(self, attributes):
        self.action = attributes.get("action", "")
        self.buttons = {}
        self.boxes = []


class Page(HTMLParser):
    def __init__(self, client, reply):
        super().__init__()
        self.client, self.reply, self.status = client, reply, reply.status_code
        self.forms, self.links, self.tags, self._words = [], [], set(), []
        self._open = (None, {})
        self.feed(reply.text)
        self.text = " ".join("".join(self._words).split())

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        name, form = attributes.get("name"), self.forms[-1] if self.forms else None
        self.tags.add(tag)
        if tag == "a":
            self.links.append(attributes["href"])
        elif tag == "form":
            self.forms.append(Form(attributes))
        elif tag in ("select", "textarea", "button"):
            self._open = (tag, attributes)
            form.update({name: ""} if tag == "textarea" else {})
        elif tag == "option" and ("selected" in attributes or self._open[1]["name"] not in form):
            form[self._open[1]["name"]] = attributes["value"]
        elif tag == "input" and attributes["type"] == "checkbox":
            form.boxes.append(name)
            form.update({name: "on"} if "checked" in attributes else {})
        elif tag == "input" and attributes["type"] != "file":
            form[name] = attributes.get("value", "")

    def handle_data(self, data):
        self._words.append(data)
        tag, attributes = self._open
        if tag == "textarea":
            self.forms[-1][attributes["name"]] = data.replace("\r\n", "\n").replace("\r", "\n").removeprefix("\n")
        elif tag == "button":
            self.forms[-1].buttons[attributes.get("aria-label", data)] = attributes

    def handle_endtag(self, tag):
        if tag == self._open[0]:
            self._open = (None, {})

    def form(self, button="Save"):
        return next(form for form in self.forms if button in form.buttons)

    def press(self, button, typed=None, file=None):
        form = self.form(button)
        pressed = form.buttons[button]
        assert (typed or {}).keys() <= {*form, *form.boxes}, "the page has no such field"
        fields = form | (typed or {}) | ({pressed["name"]: pressed["value"]} if "name" in pressed else {})
        fields = {name: value.replace("\n", "\r\n") for name, value in fields.items()}
        address = self.reply.url.join(pressed.get("formaction", form.action))
        return Page(self.client, self.client.post(address, data=fields, files=file and {"file": file}))

    @property
    def errors(self):
        """The fields that have a mistake beside them."""
        return re.findall(r'id="([^"]*)-error"', self.reply.text)

    def follow(self, part):
        return Page(
            self.client, self.client.get(self.reply.url.join(next(each for each in self.links if part in each)))
        )

    def settled(self):
        """Reloads for as long as the page asks to be."""
        page, deadline = self, time.monotonic() + 30
        while 'http-equiv="refresh"' in page.reply.text:
            assert time.monotonic() < deadline
            time.sleep(0.03)
            page = Page(self.client, self.client.get(page.reply.url))
        return page


class Visitor:
    def __init__(self, client):
        self.client = client

    def open(self, path):
        return Page(self.client, self.client.get(path))


class Site(ExitStack):
    def __init__(self, deps, url):
        super().__init__()
        self.deps, self.url = deps, url

    def stranger(self):
        return Visitor(self.enter_context(httpx.Client(base_url=self.url, timeout=60, follow_redirects=True)))

    def signed_in(self, role):
        visitor = self.stranger()
        visitor.key, visitor.secret = Keys(self.deps.records).create(role, role, None if role == "admin" else "acme", 1)
        assert visitor.open("/").press("Sign in", {"_key": visitor.secret}).status == 200
        return visitor

    def case(self, name="a"):
        return self.deps.teams.case("acme", name).as_written()
