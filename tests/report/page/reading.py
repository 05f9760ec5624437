"""What a reader sees and does on the page."""

AGAINST_BASELINE = ("now.jsonl", "--baseline", "before.jsonl")
FINAL_SALE_RULE = "no-refund-of-an-old-final-sale"

_IS_IN_VIEW = """node => {
  const box = node.getBoundingClientRect();
  const [x, y] = [box.left + Math.min(box.width / 2, 20), box.top + Math.min(box.height / 2, 20)];
  return node.contains(document.elementFromPoint(x, y));
}"""


def listed(page):
    return page.locator(".row b").all_inner_texts()


def title(page):
    return page.inner_text("#trace h2")


def row(page, name):
    return page.locator(".row", has=page.get_by_text(name, exact=True))


def chart_row(page, name):
    return page.locator("#chart tr", has=page.locator(f"button[value='{name}']"))


def chosen_finding(page):
    return page.locator(".finding[aria-current]")


def is_in_view(locator):
    """Whether its start is on the screen, with nothing over it."""
    return locator.evaluate(_IS_IN_VIEW)
