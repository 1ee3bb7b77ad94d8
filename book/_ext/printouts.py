"""Fit printouts to the screen: sentences wrap to its width alone, and wide tables scroll."""

import re

from docutils import nodes
from sphinx.application import Sphinx

# A paragraph from a capital letter to a full stop, with nothing indented or aligned in it.
_REMARK = re.compile(r"(?<=\n\n)[A-Z](?:\S|\s(?=\S))*\.(?=\n\n|\n?\Z)")
# A line in columns that is longer than a phone's 53 characters.
_WIDE_TABLE = re.compile(r"^(?=.{54})(?:.*\S  +){3}", re.MULTILINE)


def fit_printouts(app: Sphinx, doctree: nodes.document, docname: str) -> None:
    for block in doctree.findall(nodes.literal_block):
        if _WIDE_TABLE.search(block.astext()):
            block["classes"].append("aligned")
        elif block.get("language") in ("myst-ansi", "text", "none"):
            text = _REMARK.sub(lambda remark: remark[0].replace("\n", " "), block.astext())
            # Sphinx highlights a block only if its source and its text agree.
            block.rawsource = text
            block[:] = [nodes.Text(text)]


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("doctree-resolved", fit_printouts)
    return {"parallel_read_safe": True}
