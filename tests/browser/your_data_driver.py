"""Works the Your data page as a visitor would."""

from pathlib import Path

import pandas as pd
from playwright.sync_api import expect

BOXES = {
    "abundance": "Abundances",
    "traits": "Traits",
    "environment": "Environment",
    "communities": "Communities",
    "tree": "Tree (optional)",
    "key": "Key (optional)",
}


class YourData:
    def __init__(self, tab):
        self.tab, self.page = tab, tab.page
        self.box("traits").wait_for()

    def box(self, role):
        return self.page.get_by_role("group", name=BOXES[role], exact=True)

    def button(self, name):
        return self.page.get_by_role("button", name=name, exact=True)

    def select(self, label):
        return self.page.locator(f'select[aria-label="{label}"]')

    def text(self, words):
        return self.page.get_by_text(words).first

    def choose(self, label, option):
        self.page.get_by_role("combobox", name=label).click()
        self.page.locator("li", has_text=option).click()
        expect(self.page.locator("li", has_text=option)).to_have_count(0)

    def switch_to(self, kind):
        self.choose("What you have", {"survey": "A survey", "pool": "A species pool"}[kind])
        self.box({"survey": "abundance", "pool": "communities"}[kind]).wait_for()

    def offer(self, role, path):
        self.box(role).locator("input").set_input_files(path)

    def add(self, **paths):
        for role, path in paths.items():
            self.offer(role, path)
            expect(self.box(role)).to_contain_text(f"✓ {Path(path).name}")
        expect(self.button("Stop")).to_have_count(0)

    def start_afresh(self):
        self.button("Start afresh").click()
        self.button("Try an example").wait_for()

    def analyse(self):
        self.button("Analyse").click()
        self.button("Save CSV").wait_for()

    def save(self, what):
        with self.page.expect_download() as download:
            self.button(f"Save {what}").click()
        return Path(download.value.path())

    def results(self):
        return pd.read_csv(self.save("CSV"), encoding="utf-8-sig")
