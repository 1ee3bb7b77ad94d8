"""Link each of ocq's names in backticks to its page in the reference."""

from docutils import nodes
from sphinx.application import Sphinx
from sphinx.util.nodes import make_refnode


def link_names(app: Sphinx, doctree: nodes.document, docname: str) -> None:
    documented = app.env.get_domain("py").objects
    for code in list(doctree.findall(nodes.literal)):
        if isinstance(code.parent, nodes.reference | nodes.title):
            continue
        name = code.astext().partition("(")[0].removeprefix("ocq.")
        target = documented.get(f"ocq.{name}")
        if target and target.docname != docname:
            link = make_refnode(
                app.builder, docname, target.docname, target.node_id, code.deepcopy()
            )
            code.replace_self(link)


def setup(app: Sphinx) -> dict[str, bool]:
    app.connect("doctree-resolved", link_names)
    return {"parallel_read_safe": True}
