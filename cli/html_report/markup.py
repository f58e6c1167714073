"""Building HTML so that text is always escaped: only what `tag` returns counts as markup."""

from collections.abc import Iterable, Sequence
from html import escape


class Markup(str):
    pass


def tag(name: str, /, *children: str | None, **attributes: object) -> Markup:
    """`class_="x"` gives `class="x"`, and `aria_label` gives `aria-label`."""
    listed = "".join(f' {key.strip("_").replace("_", "-")}="{escape(str(value))}"' for key, value in attributes.items())
    return Markup(f"<{name}{listed}>{joined(children)}</{name}>")


def joined(children: Iterable[str | None]) -> Markup:
    return Markup("".join(child if isinstance(child, Markup) else escape(child) for child in children if child))


def section(title: str, *children: str | None) -> Markup | None:
    """Nothing, if it would be empty."""
    return tag("section", tag("h2", title), *children) if any(children) else None


def bullets(items: Iterable[str]) -> Markup | None:
    listed = [tag("li", item) for item in items]
    return tag("ul", *listed) if listed else None


def table(heads: Sequence[str], rows: Iterable[Sequence[str]]) -> Markup | None:
    body = [tag("tr", *(tag("td", cell) for cell in row)) for row in rows]
    head = tag("thead", tag("tr", *(tag("th", text) for text in heads)))
    return tag("div", tag("table", head, tag("tbody", *body)), class_="scroll") if body else None
