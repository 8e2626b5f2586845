"""Which files make up an interface in a browser."""

from runtime.plan.values import DOCS
from runtime.suite.files import is_test_code

VIEWS = (".tsx", ".jsx", ".vue", ".svelte", ".astro")
COMPONENTS = (*VIEWS, ".css", ".scss", ".sass", ".less")
_SUFFIXES = (
    *COMPONENTS,
    *(".html", ".htm", ".ejs", ".erb", ".hbs", ".njk", ".pug", ".twig", ".heex", ".cshtml", ".blade.php"),
)


def is_frontend(path: str) -> bool:
    is_product = not (is_test_code(path) or path.startswith((f"{DOCS}/", "docs/")))
    return is_product and path.lower().endswith(_SUFFIXES)
