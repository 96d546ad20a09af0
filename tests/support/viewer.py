"""`dotmem view` as a real process, and a plain HTTP client for it."""

import http.client
import os
import re
import subprocess
import time
from typing import NamedTuple
from urllib.parse import urlencode, urlsplit

from dotmem.notes import dates
from support.world import DOTMEM


def ago(days):
    return dates.iso(time.time() - days * 86400)


def listed(page):
    from playwright.sync_api import expect

    expect(page.locator("html")).not_to_have_class(re.compile("waiting"))
    return page.locator(".row").evaluate_all("rows => rows.map(row => row.dataset.id)")


def told(page, text):
    from playwright.sync_api import expect

    expect(page.locator("#toast")).to_contain_text(text)


class Reply(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    text: str

    @property
    def ids(self):
        """Of the notes that the page lists, in order."""
        return re.findall(r'data-id="([^"]+)"', self.text)

    @property
    def main(self):
        return self.text.partition("<main")[2].partition("</main>")[0]


class Viewer:
    def __init__(self, folder, options=("--no-browser", "--port", "0"), env=None):
        self.process = subprocess.Popen(
            [*DOTMEM, "view", *options],
            cwd=folder,
            env={**os.environ, **(env or {})},
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )
        self.url = self.process.stdout.readline().strip()
        assert self.url, self.process.communicate()[1]
        self.port, self.token = urlsplit(self.url).port, self.url.rpartition("=")[2]
        self.origin = f"http://127.0.0.1:{self.port}"
        self.base = ""
        self.base = re.search(r'data-base="([^"]*)"', self.get("/").text)[1]

    def open(self, method, path, form=None, **headers):
        """A path that does not start with `/` is within the project. A header given as None is left out."""
        headers = {"Authorization": f"Bearer {self.token}"} | headers
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)
        connection.request(
            method,
            path if path.startswith("/") else f"{self.base}/{path}".replace("/?", "?").rstrip("/"),
            None if form is None else urlencode(form),
            {name: value for name, value in headers.items() if value is not None} | {"Connection": "close"},
        )
        return connection.getresponse()

    def send(self, method, path, form=None, **headers):
        with self.open(method, path, form, **headers) as response:
            return Reply(response.status, response.headers, response.read().decode())

    def get(self, path="", **headers):
        return self.send("GET", path, **headers)

    def post(self, path, form=(), **headers):
        return self.send("POST", path, form, **headers)

    def stop(self):
        """Returns what it wrote to stderr."""
        self.process.terminate()
        return self.process.communicate(timeout=30)[1]
