"""Takes the final code out of a language model's answer, leaving its reasoning, prose, drafts and examples."""

from .blocks import parse
from .final_version import final_version
from .lines import normalise
from .reasoning import without_reasoning
from .snippets import Snippet, bare, is_prose, is_tagged, marked_snippets

_SIGNS = ("```", "~~~", "</", "<|", "THINK]", "think▷", "assistantfinal")
_MOST_SNIPPETS = 200  # an answer that repeats itself until it is cut off can have thousands


def unfenced(text: str) -> str:
    """Return the final code of the answer `text`, padded with blank lines so that it keeps its line numbers.

    Valid Python is returned unchanged, as is text with no reasoning and no code to take out. The result is empty if
    there is reasoning, and no code outside it.
    """
    if (snippets := _final_snippets(text)) is None:
        return text
    code = ""
    for snippet in snippets:
        code += "\n" * (snippet.line - code.count("\n")) + snippet.code
    return code


def final_code(text: str) -> str:
    """Like `unfenced`, without the padding: the code that the index stores and an export ships."""
    if (snippets := _final_snippets(text)) is None:
        return text
    return "\n\n".join(snippet.code.lstrip("\n") for snippet in snippets if snippet.code.strip())


def _final_snippets(text: str) -> list[Snippet] | None:
    """The snippets of the final code, or None if `text` is to stay as it is."""
    if not _may_be_answer(text) or parse(text).error is None:
        return None
    plain = normalise(text)
    answer = without_reasoning(plain)
    if snippets := marked_snippets(answer):
        return final_version(snippets[-_MOST_SNIPPETS:])
    snippets = bare(answer)
    if answer != plain:
        return snippets
    return snippets if snippets and parse(snippets[0].code).error is None else None


def _may_be_answer(text: str) -> bool:
    first, last = text.lstrip().partition("\n")[0], text.rstrip().rpartition("\n")[2]
    has_sign = any(sign[0] in text and sign in text for sign in _SIGNS)  # one character is much quicker to look for
    return "<" in first or has_sign or is_tagged(text) or is_prose(first) or is_prose(last)
