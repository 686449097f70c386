"""The browser's checks must be able to fail."""

from browser import PHONE, accessibility_faults, scrolls_sideways


def test_planted_faults_are_found(open_page):
    page = open_page('<input style="width: 30rem">', PHONE)

    assert "label" in accessibility_faults(page)
    assert scrolls_sideways(page)
