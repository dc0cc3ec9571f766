"""Sphinx's settings. scripts/docs builds the manual with them."""

import sys
from pathlib import Path

import amorpha

sys.path.insert(0, str(Path(__file__).parent / "_ext"))

project = "amorpha"
author = "The amorpha developers"
copyright = author  # noqa: A001
release = amorpha.__version__

extensions = [
    "myst_parser",
    "sphinx.ext.autodoc",
    "sphinx.ext.napoleon",
    "sphinx_copybutton",
    "manual",
]
source_suffix = {".md": "markdown", ".myst": "markdown"}
exclude_patterns = ["_ext", "_static", "**/_index.myst"]
smartquotes = False  # They would turn a flag's two hyphens into a dash.
myst_enable_extensions = ["html_image"]
myst_heading_anchors = 4

default_role = "py:obj"
autodoc_member_order = "bysource"
autodoc_mock_imports = ["ovito", "petsc4py", "torch", "traits"]
# These stand for Any, which would tell the reader less.
autodoc_type_aliases = {name: name for name in ("Array", "DataFrame", "Mat", "Tensor", "Vec")}
napoleon_numpy_docstring = False
python_display_short_literal_types = True
python_use_unqualified_type_names = True
maximum_signature_line_length = 90
toc_object_entries_show_parents = "hide"
cpp_index_common_prefix = ["amorpha::"]

html_theme = "furo"
html_title = f"amorpha {release}"
html_static_path = ["_static"]
html_css_files = ["manual.css"]
html_js_files = ["manual.js"]
html_copy_source = False
html_domain_indices = False
html_use_index = False
