"""Removes what Inductor's `call()` computes only for a backward pass, and the arguments that its kernels ignore."""

import re
from collections import Counter

import libcst as cst

from ...indexer.syntax import Statement, descend
from ...indexer.syntax.nodes import dotted
from .dead_statements import Liveness, is_pure
from .launches import Launch, parameters, read_launch
from .names import names_in
from .script import Edits, Script, text_of

_ALIAS = re.compile(r"(buf\d+) = (buf\d+)")
_BUFFER = re.compile(r"\bbuf\d+\b")
_NEW = re.compile(
    r"(buf\d+) = ((torch\.)?empty_strided\w*|extern_kernels\.convolution|torch\.nn\.functional\.conv\w+)\("
)
_STORE = re.compile(r"tl\.store\(((?:in_)?out_ptr\d+)\b")


def unused_outputs(script: Script) -> Edits:
    """Cut off the results of `call()` after the last that its only caller uses. They serve a backward pass."""
    others = [s for top in script.body if top is not script.call for s in descend([top])]
    callers = [each.line.text for each in others if "call" in names_in(each.node).reads]
    returns = [each for each in script.host if type(each.node) is cst.Return]
    if len(returns) != 1 or len(callers) != 1 or not re.fullmatch(r"output = call\(\[[\w\s,]*\]\)", callers[0]):
        return {}
    forward = next((s for s in others if s.keyword == "def" and callers[0] in (e.line.text for e in s.body)), None)
    texts = [
        each.line.text for each in descend(forward.body if forward else ()) if "output" in names_in(each.node).reads
    ]
    used = [found[1] for text in texts for found in re.finditer(r"\boutput\b(?:\[(\d+)\])?", text)]
    results = cst.ensure_type(returns[0].node, cst.Return).value
    if not (used and all(used) and type(results) is cst.Tuple and script.is_alone(returns[0])):
        return {}
    kept = [text_of(element.value) for element in results.elements[: max(map(int, used)) + 1]]
    if len(kept) == len(results.elements):
        return {}
    return {returns[0]: f"return ({', '.join(kept)}{',' * (len(kept) == 1)})"}


def aliases(script: Script) -> Edits:
    """Give a buffer one name, where `call()` passes it on under a new one."""
    bound = Counter(name for each in script.host for name in names_in(each.node).binds)
    if not all(map(script.is_alone, script.host)):
        return {}
    edits, names = {}, dict[str, str]()
    for statement in script.host:
        text = _BUFFER.sub(lambda word: names.get(word[0], word[0]), statement.line.text)
        if (alias := _ALIAS.fullmatch(text)) and bound[alias[1]] == bound[alias[2]] == 1:
            names[alias[1]], edits[statement] = alias[2], ""
        elif text != statement.line.text:
            edits[statement] = text
    return edits


def dead_stores(script: Script) -> Edits:
    """Remove a kernel's store if nothing reads that memory afterwards, in the kernel or after any of its launches."""
    last_uses, edits, others = _last_uses(script), {}, 0
    for name, launches in _launches(script).items():
        body = script.kernels[name].body
        for position, outer in enumerate(body):
            for statement in descend([outer]):
                pointer = store[1] if (store := _STORE.match(statement.line.text)) else ""
                given = ((each, launch.arguments.get(pointer)) for each, launch in launches.items())
                if all(arg and last_uses.get(dotted(arg.value)) is each for each, arg in given) and _only_stores(
                    script, body[position:], pointer
                ):
                    edits[statement] = ""
                    if statement is outer and position and body[position - 1].line.text == "tl.debug_barrier()":
                        edits[body[position - 1]] = ""  # it only orders this store after the loads
                else:
                    others += "tl.store(" in statement.line.text
    return edits if others else {}  # a row keeps its only kernels, or it would be no Triton program


def _only_stores(script: Script, body: list[Statement], pointer: str) -> bool:
    users = (each for each in descend(body) if pointer in names_in(each.node).reads)
    return all(_STORE.match(s.line.text) and s.line.text.count(pointer) == 1 and script.is_alone(s) for s in users)


def _last_uses(script: Script) -> dict[str, Statement]:
    """Map each buffer of `call()` to the last statement that may use its memory, if that uses it only once."""
    memory: dict[str, set[str]] = {}  # the allocations that each name may view
    last: dict[str, Statement | None] = {}
    for statement in script.host:
        binds, text = names_in(statement.node).binds, statement.line.text
        if statement.keyword not in ("", "with") or binds & memory.keys() or ".set_" in text:
            return {}
        used = [each for word in re.findall(r"\w+", text) for each in memory.get(word, ())]
        last |= {each: statement if used.count(each) == 1 else None for each in used}
        if new := _NEW.match(text):
            memory[new[1]] = {new[1]}
        else:  # only a view is known to be nothing else
            is_view = re.match(r"\w+ = (reinterpret_tensor|torch\.as_strided)\(\w+,", text) and len(used) == 1
            memory |= {name: {*used} if is_view else {*used, name, ""} for name in binds}
    owned = {name: next(iter(each)) for name, each in memory.items() if len(each) == 1}
    return {name: found for name, each in owned.items() if (found := last.get(each))}


def unused_parameters(script: Script) -> Edits:
    """Remove the parameters that a kernel ignores or overwrites, as in `xnumel = 64`, and launches of empty kernels."""
    edits: dict[Statement, str] = {}
    for name, launches in _launches(script).items():
        kernel = script.kernels[name]
        if [each.line.text for each in kernel.body] == ["pass"]:
            edits |= dict.fromkeys(launches, "")
            continue
        declared = parameters(kernel)
        unused = declared.keys() - Liveness(script, kernel, kernel).needed
        given = [arg.value for each in launches.values() for key, arg in each.arguments.items() if key in unused]
        if unused and script.call and all(is_pure(script, script.call, value) for value in given):
            kept = (
                text_of(each.with_changes(comma=cst.MaybeSentinel.DEFAULT))
                for each in declared.values()
                if each.name.value not in unused
            )
            edits[kernel] = f"def {name}({', '.join(text.strip() for text in kept)}):"
            edits |= {statement: launch.text(without=unused) for statement, launch in launches.items()}
    return edits


def _launches(script: Script) -> dict[str, dict[Statement, Launch]]:
    """Return the launches of each of Inductor's kernels whose only uses are plain-grid launches in `call()`."""
    found: dict[str, dict[Statement, Launch]] = {}
    escaped: set[str] = set()
    for top in script.body:
        for statement in descend([top]):
            if names := names_in(statement.node).reads & script.kernels.keys():
                launch = read_launch(script, statement) if top is script.call and script.is_alone(statement) else None
                if launch and {launch.kernel} == names and type(launch.grid) is cst.Tuple:
                    found.setdefault(launch.kernel, {})[statement] = launch
                else:
                    escaped |= names
    plain = {name for name, each in script.kernels.items() if not re.search(r"[*/]", each.line.text)}
    return {name: launches for name, launches in found.items() if name in plain - escaped}
