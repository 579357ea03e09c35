"""Starting the dashboard and using it as a person would."""

import os
import re
import shutil
import socket
import subprocess
import sys
import time
import urllib.request
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import expect

from evenhand.definition import definition_from
from evenhand.report.saved_work import SavedWork
from evenhand.result import Audit
from pages.work.menu import ENTRIES

CHROMIUM = os.environ.get("CHROMIUM") or shutil.which("chromium") or shutil.which("chrome")
PATIENCE_MS = int(os.environ.get("PATIENCE_MS", 180_000))
# How often a test of a race repeats it.
RACES = int(os.environ.get("RACES", 1))
SMALL_AUDIT = {"label": "outcome", "favourable": "good", "groups": ["sex"], "sections": ["groups"]}
_JUMP = """path => {
    history.pushState({}, '', path);
    dispatchEvent(new PopStateEvent('popstate'));
}"""


@contextmanager
def running_dashboard(folder, command=(sys.executable, "-m", "evenhand"), env=None, port=None):
    """Start a dashboard that keeps its files and its log in `folder`, and give its address."""
    port = port or _free_port()
    address = f"http://127.0.0.1:{port}"
    log_path = Path(folder, "server.log")
    with log_path.open("wb") as log:
        server = subprocess.Popen(
            [*command, "app", "--port", str(port)],
            cwd=folder,
            stdout=log,
            stderr=log,
            env=os.environ | {"TMPDIR": str(folder)} | (env or {}),
        )
    try:
        _wait_until_healthy(server, address, log_path)
        yield address
    finally:
        server.terminate()
        server.wait(timeout=60)


def _free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def _wait_until_healthy(server, address, log_path):
    without_proxy = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    for _ in range(600):
        assert server.poll() is None, log_path.read_text()
        try:
            without_proxy.open(f"{address}/_stcore/health", timeout=5).close()
            return
        except OSError:
            time.sleep(0.1)


def launch(playwright):
    """Start a Chromium that can reach nothing but this machine."""
    expect.set_options(timeout=PATIENCE_MS)
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
    offline = ["--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    return playwright.chromium.launch(executable_path=CHROMIUM, args=[*quiet, *offline])


class Tab:
    """One tab of a browser, on the dashboard at `address`."""

    def __init__(self, page, address):
        self.address = address
        self.page = page
        self.page.set_default_timeout(PATIENCE_MS)
        self.main = self.page.get_by_test_id("stMain")

    def open(self, path=""):
        self.page.goto(f"{self.address}/{path}")
        self.wait_for_page()

    def wait_for_page(self):
        expect(self.main.get_by_role("heading", level=1)).to_be_visible()
        self.settle()

    def settle(self):
        """Wait for the page's script to end, and fail if it raised an exception."""
        self.page.wait_for_timeout(300)
        state = self.page.get_by_test_id("stApp")
        expect(state).to_have_attribute("data-test-script-state", "notRunning")
        expect(self.page.get_by_test_id("stException")).to_have_count(0, timeout=1000)

    def sees(self, text):
        expect(self.main).to_contain_text(text, use_inner_text=True)

    def button(self, name):
        return self.page.get_by_role("button", name=name).first

    def click(self, name):
        self.button(name).click()
        self.settle()

    def link_to(self, title):
        """The menu's link to the entry that holds this page."""
        entry = next(entry for entry in ENTRIES if title in [page.title for page in entry.pages])
        names = re.compile(f"({entry.title}|{title})$")
        return self.page.get_by_test_id("stSidebarNav").get_by_role("link", name=names)

    def go_to(self, title):
        is_shared = not self.link_to(title).inner_text().strip().endswith(title)
        self.link_to(title).click()
        self.settle()
        if is_shared:
            self.page.locator(".st-key-siblings").get_by_role("link", name=title).click()
            self.settle()

    def jump_to(self, page):
        """Go to a page by its address, as Back does, which needs no link and no reload."""
        self.page.evaluate(_JUMP, page.name)
        expect(self.main.get_by_role("heading", level=1)).to_have_text(page.title)
        self.settle()

    def in_new_tab(self, link):
        """Open a link in a new tab of the same browser, and return that tab."""
        with self.page.context.expect_page() as waiting:
            link.click(button="middle")
        tab = Tab(waiting.value, self.address)
        tab.page.bring_to_front()
        tab.wait_for_page()
        return tab

    def unfold(self, label):
        self.main.locator("summary").filter(has_text=label).click()

    def upload(self, label, path):
        slot = self.page.get_by_test_id("stFileUploader").filter(has_text=label)
        slot.locator("input[type=file]").set_input_files(path)
        self.sees(Path(path).name)
        self.settle()

    def open_saved(self, path):
        slot = self.page.get_by_test_id("stFileUploader").filter(has_text="Saved work")
        slot.locator("input").set_input_files(path)

    def select(self, label, option):
        box = self.page.get_by_role("combobox", name=label).first
        # A list that opens while the page scrolls closes again.
        box.scroll_into_view_if_needed()
        self.settle()
        box.click()
        self.page.get_by_role("option", name=option, exact=True).click()
        self.page.keyboard.press("Escape")
        self.settle()

    def sees_chosen(self, label, option):
        expect(self.page.get_by_role("combobox", name=label).first).to_have_value(option)
        self.settle()

    def take_settings(self, path):
        self.click("Settings from a file")
        self.page.get_by_test_id("stPopoverBody").locator("input").set_input_files(path)
        self.settle()
        self.page.keyboard.press("Escape")

    def field(self, label):
        return self.page.get_by_label(label).and_(self.page.locator("input, textarea")).first

    def type(self, label, text):
        self.field(label).fill(text)
        self.page.keyboard.press("Tab")
        self.settle()

    def run_audit(self):
        self.click("Run the audit")
        self.sees("What should a reviewer know first?")
        self.wait_for_job()
        self.sees("What matters most")

    def audit_upload(self, files):
        self.open()
        self.upload("Model", files / "model.joblib")
        self.upload("Evaluation data", files / "applicants.csv")
        self.click("I trust this file")
        self.run_audit()

    def set_up(self, files, **keys):
        """Set up a small audit of the model and the data in `files`, by opening saved work."""
        names = {"model": "model.joblib", "data": "applicants.csv"}
        definition = definition_from(SMALL_AUDIT | names | keys)
        contents = {name: (files / name).read_bytes() for name in definition.file_names()}
        (files / "start.zip").write_bytes(SavedWork(definition, contents).to_zip())
        self.open()
        self.open_saved(files / "start.zip")
        self.click("I trust this file")
        self.sees("Confirm the settings")

    def wait_for_job(self):
        for _ in range(2):
            expect(self.page.get_by_role("button", name="Cancel")).to_have_count(0)
            self.settle()

    def download(self, name):
        with self.page.expect_download() as waiting:
            self.page.get_by_role("button", name=name).click()
        return Path(waiting.value.path()).read_bytes()

    def saved_work(self, *choices):
        """Download the zip from Save work, with these boxes ticked."""
        self.button("Save work").click()
        for label in choices:
            self.page.get_by_test_id("stPopoverBody").get_by_text(label).click()
        content = self.download("Download the zip")
        self.page.keyboard.press("Escape")
        return content

    def downloaded_audit(self):
        self.go_to("Report")
        return Audit.from_json(self.download("Download JSON"))


class Visitor(Tab):
    """One person at the dashboard, in a browser of their own."""

    def __init__(self, browser, address, **options):
        options.setdefault("viewport", {"width": 1366, "height": 768})
        context = browser.new_context(**options)
        super().__init__(context.new_page(), address)
        self.requests = []
        context.on("request", lambda request: self.requests.append(request.url))

    def leave(self):
        self.page.context.close()
