"""Pages that open offline: the templates beside this file, and the script that draws their plots."""

from importlib.util import find_spec
from pathlib import Path
from typing import Any

import jinja2

Figure = dict[str, Any]  # `data` and `layout`, as plotly.js takes them
BLUE, ORANGE, GREY = "#1f6fb2", "#c8641b", "#8a939c"

_SCRIPT = b"<script>/* plotly */</script>"  # no escaped text can read so
_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parent), autoescape=True, undefined=jinja2.StrictUndefined
)


def compile_templates(*templates: str) -> None:
    """Compile these templates now, so that `render` need not."""
    for template in (*templates, "page.html"):
        _TEMPLATES.get_template(template)


def render(template: str, **values: Any) -> str:
    return _TEMPLATES.get_template(template).render(values)


def render_with_plots(template: str, **values: Any) -> bytes:
    """A template that extends page.html. Plotly's script is read as a file, since importing plotly takes longer."""
    plotly = find_spec("plotly")
    assert plotly is not None and plotly.origin is not None
    script = (Path(plotly.origin).parent / "package_data" / "plotly.min.js").read_bytes()
    before, after = render(template, **values).encode(errors="backslashreplace").split(_SCRIPT)
    return b"".join([before, b"<script>", script, b"</script>", after])
