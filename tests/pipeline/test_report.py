import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.pipeline.project import FOREIGN, MARKUP

BROWSER = next(
    filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None
)


@pytest.mark.skipif(not BROWSER, reason="Chromium is not installed")
def test_the_page_in_a_browser(project):
    project.set("report.show_own_data=true")
    assert project.repro() == ["report"]
    with sync_playwright() as playwright:
        page, events = playwright.chromium.launch(executable_path=BROWSER).new_page(), []
        for kind in ("request", "pageerror", "dialog"):
            page.on(kind, lambda event: events.append(event))
        page.set_viewport_size({"width": 375, "height": 700})
        page.goto(address := (project.root / "out/report/index.html").as_uri())

        expect(page.locator("#verdict")).to_contain_text(f"Text, {FOREIGN}:")
        expect(page.locator(".passage").last).to_have_text(f"</pre></script>{MARKUP} & SECRET")
        viewer = page.locator(".viewer").first
        shown, first = viewer.locator(".pictures:visible"), viewer.locator("output").inner_text()
        viewer.locator("input").press("ArrowRight")
        second = viewer.locator("output").inner_text()
        assert {first, second} == {f"β = {beta}, z_channels = 1" for beta in (1.0, 0.1)}
        expect(shown).to_have_attribute("data-label", second)
        assert page.evaluate("document.documentElement.scrollWidth") == 375
        assert [event.url for event in events] == [address]
