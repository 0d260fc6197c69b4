import os
import shutil

import pytest
from selenium import webdriver

from hgzoo.reports.folder import Report
from tests.reports.conftest import AWKWARD

BROWSER, DRIVER = shutil.which("chromium"), shutil.which("chromedriver")
FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync"
)


@pytest.mark.skipif(not (BROWSER and DRIVER), reason="chromium or chromedriver is not installed")
def test_the_page_stands_alone_sorts_and_keeps_text_as_text(folder, tmp_path):
    page = tmp_path / "alone.html"
    page.write_text(Report(folder, "all", "all").text("html"), encoding="utf-8")
    options = webdriver.ChromeOptions()
    options.binary_location = BROWSER
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    for flag in [*FLAGS.split(), f"--user-data-dir={tmp_path / 'profile'}"] + [
        "--no-sandbox"
    ] * is_root:
        options.add_argument(flag)

    with webdriver.Chrome(options, webdriver.ChromeService(DRIVER)) as browser:
        browser.get(page.as_uri())

        def find(selector, within=browser):
            return within.find_elements("css selector", selector)

        assert browser.get_log("browser") == []  # the page's policy would log any request
        assert (browser.title, len(find("script"))) == ("hgzoo report", 1)
        assert set(AWKWARD[:3]) < {heading.text for heading in find("h2")}
        images = find("img")
        assert len(images) == 1 + 7 + 1  # ranks, accuracy against time, and Cora's curves
        assert all(image.get_property("naturalWidth") for image in images)

        cora = find("table")[1]

        def order_after_clicking(column):
            find("th button", cora)[column].click()
            return [cell.text for cell in find("td:first-child", cora)]

        assert order_after_clicking(1) == [
            "my_net",
            "mlp",
            "gcn",
            "slow",
        ]  # as text, 9.0 would lead
        assert order_after_clicking(1) == ["gcn", "mlp", "my_net", "slow"]
        assert order_after_clicking(0) == ["gcn", "mlp", "my_net", "slow"]
        assert order_after_clicking(0) == ["slow", "my_net", "mlp", "gcn"]
