"""A report as a file, or as the output of a notebook's cell."""

import html
from dataclasses import dataclass, field
from os import PathLike
from pathlib import Path


@dataclass(frozen=True)
class Report:
    """A self-contained HTML page. A notebook shows it inline."""

    html: str = field(repr=False)

    def save(self, path: str | PathLike[str]) -> None:
        """Writes the page to `path`."""
        Path(path).write_text(self.html, encoding="utf-8")

    def _repr_html_(self) -> str:
        # In a frame of its own, the page and the notebook cannot restyle each other.
        return (
            f'<iframe title="nnbox report" srcdoc="{html.escape(self.html)}"'
            ' sandbox="allow-scripts"'
            ' style="width: 100%; height: 80vh; border: 0; resize: vertical"></iframe>'
        )
