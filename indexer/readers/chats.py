"""Finds the reference and answer in a chat, in OpenAI's form (`role`, `content`) or ShareGPT's (`from`, `value`)."""

from collections.abc import Mapping
from typing import NamedTuple

from .prompts import is_solution, reference_in

_SPEAKER_KEYS, _TEXT_KEYS = ("role", "from"), ("content", "value", "text", "parts")
_ASKERS = ("user", "human", "prompter")
_ANSWERERS = ("assistant", "gpt", "chatgpt", "model", "bot")
_TOOLS = ("tool", "function", "function_call", "observation")
_SYSTEM = ("system", "developer")


class Turn(NamedTuple):
    """One message of a chat."""

    speaker: str
    text: str


class Exchange(NamedTuple):
    """The last task in a chat: the code of its reference, and the whole text of the final answer to it."""

    reference: str | None
    answer: str | None


def as_chat(cell: object) -> list[Turn]:
    """Return the turns of the chat in `cell`, or an empty list if it is not a chat."""
    if isinstance(cell, dict) and all(isinstance(values, list) for values in cell.values()):
        cell = [dict(zip(cell, values, strict=True)) for values in zip(*cell.values(), strict=False)]  # by column
    if not isinstance(cell, list) or not all(isinstance(message, dict) for message in cell):
        return []
    turns = [Turn(str(_first(m, _SPEAKER_KEYS)).strip().lower(), _text(_first(m, _TEXT_KEYS))) for m in cell]
    return turns if any(turn.speaker in (*_ASKERS, *_ANSWERERS, *_SYSTEM) for turn in turns) else []


def _first(message: Mapping[str, object], keys: tuple[str, ...]) -> object:
    return next((message[key] for key in keys if message.get(key) is not None), None)


def _text(content: object) -> str:
    """Return a message's text, which may be a list of parts."""
    parts = content if isinstance(content, list) else [content]
    texts = (part.get("text") if isinstance(part, dict) else part for part in parts)
    return "\n".join(text for text in texts if isinstance(text, str))


def last_exchange(turns: list[Turn]) -> Exchange:
    """Return the last reference in `turns`, and the final answer to it.

    That is the last answer with a solution, or else the last with code, or else the last with any text.
    Earlier references are worked examples, and earlier answers are attempts that the final one corrects.
    """
    references = [reference_in(turn.text) if _may_set_task(turn) else None for turn in turns]
    reference = next(filter(None, reversed(references)), None)
    start = references.index(reference) if reference else 0
    answers = [turn.text for turn in reversed(turns[start:]) if turn.speaker in _ANSWERERS and turn.text.strip()]
    best = max(answers, key=lambda text: (is_solution(text), "def " in text), default=None)
    return Exchange(reference, best)


def _may_set_task(turn: Turn) -> bool:
    """A system prompt that has a solution shows an example, and does not set the task."""
    return not is_solution(turn.text) if turn.speaker in _SYSTEM else turn.speaker not in (*_ANSWERERS, *_TOOLS)
