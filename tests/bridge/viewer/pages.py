"""The viewer on a thread of this process, and its page in a real headless Chromium."""

import contextlib
import io
import math
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import urlsplit

import numpy as np
from PIL import Image

from navcore_bridge.viewer.hosting import hosting
from navcore_bridge.viewer.subject import opened
from navcore_bridge.viewer.viewer import Viewer

FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
    "--enable-unsafe-swiftshader",  # WebGL without a GPU
]
PATIENCE = 90  # seconds


@contextlib.contextmanager
def viewing(source, **options):
    """Gives viser's server, and the page's address."""
    stop = threading.Event()
    with (
        opened(str(source), **options) as subject,
        hosting("127.0.0.1", 0) as (server, url),
        ThreadPoolExecutor(1) as pool,
    ):
        running = pool.submit(Viewer(server, subject).run, stop.is_set)
        try:
            yield server, url
        finally:
            stop.set()
            running.result()


@contextlib.contextmanager
def browsing(browser, source, size=(900, 760), scale=0.5, **options):
    """On leaving, it checks that the page had no error and asked nobody else for anything."""
    viewport = dict(zip(("width", "height"), size, strict=True))
    with (
        viewing(source, **options) as (server, url),
        browser.new_context(viewport=viewport, device_scale_factor=scale) as context,
    ):
        page = Page(context.new_page(), server, f"{url}?fixedDpr={scale}", scale)
        yield page
        assert page.errors == []
        assert page.hosts == {urlsplit(url).netloc}


class Page:
    def __init__(self, tab, server, url, scale):
        self.tab, self._server, self._scale = tab, server, scale
        self.errors, self.hosts = [], set()
        tab.set_default_timeout(1000 * PATIENCE)
        tab.context.route(lambda other: not other.startswith(url), lambda route: route.abort())
        tab.context.on("request", self._note)
        tab.on("websocket", self._note)
        tab.on("pageerror", lambda error: self.errors.append(str(error)))
        # What the page's policy stops is never a request, but it is an error here.
        tab.on("console", lambda line: line.type == "error" and self.errors.append(line.text))
        tab.goto(url)
        # The notice about WebGL in software would cover the picture.
        tab.add_style_tag(content=".mantine-Notifications-root { display: none }")
        self.reads("Click the ground")

    def _note(self, request):
        if not request.url.startswith(("blob:", "data:")):
            self.hosts.add(urlsplit(request.url).netloc)

    @property
    def camera(self):
        (client,) = self._server.get_clients().values()
        return client.camera

    @property
    def text(self):
        return self.tab.inner_text("body")

    def until(self, holds):
        deadline = time.monotonic() + PATIENCE
        while not holds():
            assert time.monotonic() < deadline, self.text
            self.tab.wait_for_timeout(200)

    def reads(self, text):
        self.until(lambda: text in self.text)

    def press(self, name):
        self.tab.get_by_role("button", name=name, exact=True).dispatch_event("click")

    def choose(self, label, option):
        self.tab.get_by_label(label, exact=True).first.dispatch_event("click")
        self.tab.get_by_role("option", name=option, exact=True).dispatch_event("click")

    def tick(self, label):
        self.tab.get_by_label(label).dispatch_event("click")

    def enter(self, label, number):
        row = self.tab.locator(f"div:has(> div label:text-is('{label}'))").last
        row.locator("input:visible").fill(str(number))

    def place_of(self, point):
        """On the page, through the camera that the browser reports."""
        camera, canvas = self.camera, self.tab.locator("canvas").first.bounding_box()
        ahead = _unit(camera.look_at - camera.position)
        right = _unit(np.cross(ahead, (0, 0, 1)))
        way = np.subtract(point, camera.position)
        zoom = canvas["height"] / 2 / math.tan(camera.fov / 2) / (way @ ahead)
        x = canvas["x"] + canvas["width"] / 2 + zoom * (way @ right)
        return x, canvas["y"] + canvas["height"] / 2 + zoom * (way @ np.cross(ahead, right))

    def click(self, point):
        self.tab.mouse.click(*self.place_of(point))

    def picture(self):
        return np.array(Image.open(io.BytesIO(self.tab.screenshot())).convert("RGB"), int)

    def around(self, point, pixels=3):
        """The colours near that point of the map."""
        x, y = (round(self._scale * one) for one in self.place_of(point))
        return self.picture()[y - pixels : y + pixels + 1, x - pixels : x + pixels + 1]

    def shows(self, point, matches, pixels=3, where=np.any):
        """Waits for a pixel there, or for all, whose red, green and blue pass."""
        self.until(lambda: where(matches(*self.around(point, pixels).T)))


def _unit(vector):
    return vector / np.linalg.norm(vector)
