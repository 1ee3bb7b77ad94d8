"""Put the right page first when a reader searches for one of a few common phrases.

An index directive would do it, but shows as raw text in a notebook.
"""

from docutils import nodes
from sphinx import addnodes
from sphinx.application import Sphinx

# For each page, its phrases and the heading that each leads to. Half a phrase is enough to match.
_PHRASES = {
    "start": {"confidence intervals": "confidence-interval"},
    "guides/trust": {"narrow a wide interval": "can-i-trust-this-number-and-narrow-it"},
    "guides/over-time": {"share per night": "one-estimate-for-each-night"},
    "reference/tables": {"audit table": "the-audit-table"},
}


def index_phrases(app: Sphinx, doctree: nodes.document, docname: str) -> None:
    for phrase, heading in _PHRASES.get(docname, {}).items():
        # A renamed heading stops the build here.
        section = doctree.ids[heading]
        section += addnodes.index(entries=[("single", phrase, heading, "main", None)])


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("doctree-resolved", index_phrases)
    return {"parallel_read_safe": True}
