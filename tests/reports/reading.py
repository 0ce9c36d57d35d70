"""Reads a page as a person would."""

from bs4 import BeautifulSoup


def page_at(path):
    return BeautifulSoup(path.read_text(encoding="utf-8"), "html.parser")


def words(element):
    """The element's text on one line, without the queries that are folded inside it."""
    return " ".join("".join(text for text in element.strings if not text.find_parent(class_="sql")).split())


def under(page, section, target, selector):
    """The elements of a section that stand under this target's heading."""
    found = page.select(f"#{section} {selector}")
    return [element for element in found if words(element.find_previous("h3")) == target]
