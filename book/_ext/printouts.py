"""Fit printouts to the screen: sentences wrap to its width alone, and wide tables scroll."""

import re

from docutils import nodes
from sphinx.application import Sphinx

# A paragraph from a capital letter to a full stop, with nothing indented or aligned in it.
_REMARK = re.compile(r"(?<=\n\n)[A-Z](?:\S|\s(?=\S))*\.(?=\n\n|\n?\Z)")
# A line in columns that is longer than a phone's 53 characters.
_WIDE_TABLE = re.compile(r"^(?=.{54})(?:.*\S  +){3}", re.MULTILINE)


def fit_printouts(app: Sphinx, doctree: nodes.document, docname: str) -> None:
    for block in list(doctree.findall(nodes.literal_block)):
        text = block.astext()
        # This keeps the text's length, so a place in one is the same place in the other.
        unwrapped = _REMARK.sub(lambda remark: remark[0].replace("\n", " "), text)
        if table := _WIDE_TABLE.search(text):
            if remark := _REMARK.search(text, table.end()):
                # Sentences below a wide table get a block of their own, which need not scroll.
                below = _with_text(block.deepcopy(), unwrapped[remark.start() :])
                block.parent.insert(block.parent.index(block) + 1, below)
                _with_text(block, text[: remark.start()].rstrip())
            block["classes"] = [*block["classes"], "aligned"]
        elif block.get("language") in ("myst-ansi", "text", "none"):
            _with_text(block, unwrapped)


def _with_text(block: nodes.literal_block, text: str) -> nodes.literal_block:
    # Sphinx highlights a block only if its source and its text agree.
    block.rawsource = text
    block[:] = [nodes.Text(text)]
    return block


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("doctree-resolved", fit_printouts)
    return {"parallel_read_safe": True}
