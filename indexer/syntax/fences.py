"""Code that stands in a Markdown fence, as a model's answer has it."""

import re

from .blocks import parse
from .lines import normalise

_FENCE = re.compile(
    r"^( {0,8})(`{3,}|~{3,})[ \t]*([\w+-]*)[^\n`]*\n(.*?)(?:^ *\2[`~]*[ \t]*$|\Z)", re.MULTILINE | re.DOTALL
)
_LANGUAGES = ("", "python", "python3", "py", "triton")


def unfenced(text: str) -> str:
    """The Python blocks, each on the lines where it stood. Text that is code already comes back as it is."""
    if ("```" not in text and "~~~" not in text) or parse(text).error is None:
        return text
    plain, code = normalise(text), ""
    for block in _FENCE.finditer(plain):
        body = re.sub(rf"^{block[1]}", "", block[4], flags=re.MULTILINE)
        if block[3].lower() in _LANGUAGES and (block[3] or parse(body).error is None):
            code += "\n" * (plain.count("\n", 0, block.start(4)) - code.count("\n")) + body
    return code or text
