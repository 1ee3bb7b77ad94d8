"""Name each heading as JupyterLab does, so that one link reaches it there and in the book."""


def anchor(heading: str) -> str:
    return heading.replace(" ", "-")
