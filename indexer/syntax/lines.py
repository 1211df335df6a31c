"""Splits source text into logical lines, the unit that is parsed and cached."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

# A long string ends at the next three quotes, which are quick to find. Escapes matter only if those follow a backslash.
STRING = (
    r"'''(?>[^']*+(?:''?[^']++)*+(?<!\\)|(?:[^'\\]++|\\.|'(?!''))*+)'''"
    r'|"""(?>[^"]*+(?:""?[^"]++)*+(?<!\\)|(?:[^"\\]++|\\.|"(?!""))*+)"""'
    r"|'(?!'')(?:[^'\\\n]++|\\.)*+'"
    r'|"(?!"")(?:[^"\\\n]++|\\.)*+"'
)
# A stretch of plain code, and what ends it. A quote that starts no whole string takes the rest of its line or text.
_PIECE = re.compile(
    rf"""((?:[^'"#\n\\]++|\\.?)*+)(?:(\n|\Z)|({STRING})|(#[^\n]*)|('''.*|\"\"\".*|['"][^\n]*))""", re.DOTALL
)
# These keywords cannot occur inside brackets. Ending the line at one limits the damage of an unclosed bracket.
_NEW_STATEMENT = re.compile(r"[ \t]*(?:def|class|import|return) ")
_BLANK = " \t\f\n"  # `str.strip` would also take characters that Python refuses, such as a no-break space


def _balanced(depth: int, line_break: str = "") -> str:
    """Return a pattern for code with up to `depth` levels of brackets, and no comment, backslash, tab or form feed."""
    plain = r"""[^'"#\n\\\t\f()\[\]{}]*+"""
    inner = rf"[(\[{{]{_balanced(depth - 1, _CONTINUES)}[)\]}}]|" if depth else ""
    return rf"{plain}(?:(?:{inner}{STRING}{line_break}){plain})*+"


# Nearly every line is matched whole by this, which is quicker than reading it in pieces.
_CONTINUES = rf"|\n(?!{_NEW_STATEMENT.pattern})"
COMMENT = re.compile(r"#[^\n]*+")
ABOVE = rf"(?: *+(?:{COMMENT.pattern}|)\n)*+"  # blank lines and comments. `(?:a|)` is quicker than `a?`
CODE = _balanced(4)
_PLAIN_LINE = re.compile(rf"({ABOVE})(?:( *+)({CODE})(?:{COMMENT.pattern}|)\n|)", re.DOTALL)


@dataclass(slots=True, unsafe_hash=True)  # not frozen, which would make it slow to create
class Line:
    """A logical line without its indentation and comments. Line breaks inside it are kept."""

    number: int
    indent: int
    text: str
    comments: tuple[str, ...]  # the comment lines just above it
    error: str | None
    margin: int  # characters of indentation, where `indent` counts columns


def normalise(text: str) -> str:
    """Return `text` as Python reads it: without a BOM, and with every line ending as a line feed."""
    text = text.removeprefix("\ufeff")
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def logical_lines(text: str) -> Iterator[Line]:
    """Yield the non-empty logical lines of `text`. A line with an unclosed string or bracket has `error` set."""
    text = normalise(text)
    number, position = 1, 0
    comments: list[str] = []  # those above the next line
    while position < len(text):
        for plain in _PLAIN_LINE.finditer(text, position):
            above, spaces, code = plain.groups()
            if above:
                number += above.count("\n")
                comments += COMMENT.findall(above)
            if not code:
                break
            yield Line(number, len(spaces), code.rstrip(" "), tuple(comments) if comments else (), None, len(spaces))
            number += 1 + code.count("\n") if "\n" in code else 1
            if comments:
                comments = []
        line, position = _any_line(text, plain.end(), number, comments)
        if line:
            yield line
            comments = []
        number += text.count("\n", plain.end(), position)


def _any_line(text: str, position: int, number: int, comments: list[str]) -> tuple[Line | None, int]:
    """Read the logical line at `position`, and return it with its end. A comment alone is added to `comments`."""
    depth, pending, error = 0, "", None
    for piece in _PIECE.finditer(text, position):
        code, end, string, comment, unclosed = piece.groups()
        pending += code
        count = code.count
        depth += count("(") + count("[") + count("{") - count(")") - count("]") - count("}")
        if string:
            pending += string
        elif comment:
            if not pending.strip(_BLANK):
                comments.append(comment)
        elif unclosed:
            pending += unclosed
            error = "a string is never closed"
        elif depth > 0 and end and not error and not _NEW_STATEMENT.match(text, piece.end()):
            pending += end
        else:
            break
    if not end and pending.endswith("\\\n") and text.endswith("\\\n"):
        error = error or "the text ends after a backslash"
    elif "\\\n" in pending:
        number, pending = _without_blank_continuations(number, pending)
    if not (stripped := pending.lstrip(_BLANK)):
        return None, piece.end()
    margin = pending[: len(pending) - len(stripped)].rpartition("\f")[2]
    error = error or ("a bracket is never closed" if depth > 0 else None)
    line = Line(number, len(margin.expandtabs()), stripped.rstrip(_BLANK), tuple(comments), error, len(margin))
    return line, piece.end()


def _without_blank_continuations(number: int, text: str) -> tuple[int, str]:
    """Drop blank lines that a backslash joins to this one. As in Python, the first indentation among them counts."""
    parts = text.split("\\\n")
    filled = [index for index, part in enumerate(parts) if part.strip(_BLANK)]
    if not filled:
        return number, ""
    margin = next(filter(None, parts[: filled[0]]), None)
    joined = "\\\n".join(parts[filled[0] : filled[-1] + 1])
    return number + filled[0], margin + joined.lstrip(_BLANK) if margin else joined
