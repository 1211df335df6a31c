"""Finds where a project uses a function, and what its callers check."""

import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import accumulate, chain

from ..flow import Function, Module, Value, sources, trace
from ..flow.lookup import member
from ..flow.modules import memoized
from ..syntax import Statement, descend
from ..syntax.lines import STRING
from ..syntax.words import has_word
from .aliases import aliases_in, may_rename, may_use_as_value, stands_for
from .importers import may_call_imported
from .plain_calls import plainly_calls
from .rule import File, ProjectFile
from .sizes import sizes

_ONLY_A_STRING = re.compile(rf"[rRuUbB]*(?:{STRING})", re.DOTALL)
_USED = re.compile(r"""(?<![\w'"])(\w++)\s*[(.]""")  # a name that is called, or of which an attribute is read
_ALIAS = re.compile(r"[\w.]+\s*=\s*([\w.(]*)")
_NOT_PRODUCTION = re.compile(r"(?i)(^|_)(tests?|bench(marks?)?|examples?|main)(_|$)")


def modules_with(file: File, word: str, wanted: Callable[[ProjectFile], bool] | None = None) -> Iterator[Module]:
    """Yield the project's modules that may contain the identifier `word`. Each is parsed only when its turn comes.

    Args:
        file: The file that is being checked. Its own module comes first.
        word: The identifier.
        wanted: A test of the path or the text, which spares parsing the files that fail it.
    """
    yield file.module
    seen = {file.module}
    found = (each.module() for each in filter(wanted, file.search(word) if file.search else ()))
    for module in found if file.search else (each.module for each in file.project):
        if module not in seen:
            seen.add(module)
            yield module


def sees_all_users(file: File) -> bool:
    """Return whether every file that may import this one can be read."""
    return file.search is not None or not file.module.package


def mentions(body: list[Statement], word: str, nested: bool = True) -> Iterator[Statement]:
    """Yield the statements of `body` that use the identifier `word`, in `nested` functions too if asked."""
    for statement in body:
        defines = statement.keyword in ("def", "class")
        for each in statement.decorators if defines else (statement,):
            if word in each.line.text and has_word(each.line.text, word) and not _is_docstring(each):
                yield each
        if statement.body and (nested or not defines):
            yield from mentions(statement.body, word, nested)


def _is_docstring(statement: Statement) -> bool:
    return not statement.keyword and bool(_ONLY_A_STRING.fullmatch(statement.line.text))


def public_name(function: Function) -> str:
    """Return the name by which other code reaches `function`: its class's for `forward`, else its own."""
    return _global_name(function) if function.name == "forward" else function.name


def _global_name(function: Function) -> str:
    """Return the name that another module must have to reach `function`: its class's if it is a method."""
    if function.methods is None:
        return function.name
    return next(each.name for each, methods in function.module.classes.items() if methods is function.methods)


def calls_of(file: File, function: Function) -> Iterator[Value]:
    """Yield the `call` values that call `function` from the project's other functions, apart from its tests.

    Those that have been found before come first, as a search that ends with one of them traces nothing.
    """
    known = list(_calls_by_caller(function))
    callers = chain(known, (each for each in possible_callers(file, function) if each not in known))
    return (call for caller in callers for call in calls_in(caller, function))


def callers_of(file: File, function: Function) -> Iterator[Function]:
    """Yield the `possible_callers` that do call `function`. They are traced only if their text leaves that open."""
    found = possible_callers(file, function)
    return (each for each in found if plainly_calls(each, function) or calls_in(each, function))


def calls_in(caller: Function, function: Function) -> list[Value]:
    """Return the `call` values by which `caller` itself calls `function`."""
    if caller not in (found := _calls_by_caller(function)):
        found[caller] = [
            value
            for value in trace(caller).values
            if value.op == "call" and value.data and value.data.statement is function.statement
            if value.place and value.place.call is None
        ]
    return found[caller]


@memoized
def _calls_by_caller(function: Function) -> dict[Function, list[Value]]:
    return {}


def possible_callers(file: File, function: Function) -> Iterator[Function]:
    """Yield the project's host functions whose text may call `function`, apart from its tests.

    Those in its own module come first. The other modules are read only if more are asked for.
    """
    home, name = function.module, _global_name(function)
    yield from _possible_callers_in(home, function, aliases_in(home, function, name))
    aliases, seen = _aliases(file, function), {home}
    for word in (name, *aliases):
        for module in modules_with(file, word, partial(_may_import, word)):
            if module not in seen and not any(map(_NOT_PRODUCTION.search, module.name.split(".")[-2:])):
                seen.add(module)
                yield from _possible_callers_in(module, function, aliases)


def names_of(file: File, function: Function) -> list[str] | None:
    """Return the names that may stand before the parenthesis of a call of `function`, or None if any may."""
    if "names" not in function.memo:
        aliases = _aliases(file, function)
        is_value = any(_is_used_as_value(file, name) for name in (_global_name(function), *aliases))
        function.memo["names"] = None if is_value else [function.name, "apply", *aliases]
    found: list[str] | None = function.memo["names"]
    return found


def _is_used_as_value(file: File, name: str) -> bool:
    """Whether a statement of the project may pass `name` on, as in `return name` and `{"fast": name}`."""
    modules = modules_with(file, name, lambda found: may_use_as_value(found.text, name))
    statements = (each for module in modules for each in descend(module.source.body) if name in each.line.text)
    return any(may_use_as_value(each.line.text, name) and not _is_docstring(each) for each in statements)


def _may_import(name: str, found: ProjectFile) -> bool:
    return may_call_imported(found.text, name)


def _may_rename(name: str, found: ProjectFile) -> bool:
    return may_rename(found.text, name)


def _aliases(file: File, function: Function) -> list[str]:
    """Return the other names that any of the project's modules has for `function` or for its class."""
    if "aliases" not in function.memo:
        names = [_global_name(function)]
        for name in names:
            for module in chain([function.module], modules_with(file, name, partial(_may_rename, name))):
                names += [each for each in aliases_in(module, function, name) if each not in names]
        function.memo["aliases"] = names[1:]
    found: list[str] = function.memo["aliases"]
    return found


def _possible_callers_in(module: Module, function: Function, aliases: list[str]) -> list[Function]:
    if ("callers", module) not in function.memo:
        words = (public_name(function), *aliases)
        function.memo["callers", module] = [
            caller
            for caller in module.functions.values()
            if any(_may_call(caller, word, function) for word in words if word in _text(caller))
            if not caller.is_jit and not _NOT_PRODUCTION.search(caller.name)
        ]
    found: list[Function] = function.memo["callers", module]
    return found


@memoized
def _text(function: Function) -> str:
    """Return the statements and decorators in `function`, to be searched at once."""
    statements = descend(function.statement.body)
    return "\n".join([each.line.text for statement in statements for each in (*statement.decorators, statement)])


def _may_call(caller: Function, word: str, function: Function) -> bool:
    statements = mentions(caller.statement.body, word, nested=False)
    return any(_may_use(caller.module, each.line.text, word, function) for each in statements)


def _may_use(module: Module, text: str, word: str, function: Function) -> bool:
    """Return whether the statement `text`, in which `word` may mean `function`, may call it or give it another name.

    This spares tracing code that only lists the function, or that means another function of the same name.
    """
    is_aliased = (alias := _ALIAS.match(text)) and has_word(alias[1], word)
    if not is_aliased and word not in _USED.findall(text) and not re.search(r"\bimport\b", text):
        return False
    if f".{word}" in text or len(module.bindings.get(word, ())) != 1:
        return True
    meant = member(module, word)
    return not (meant and meant.op == "function" and meant.data.statement is not function.statement)


def is_exported(file: File, function: Function) -> bool:
    """Return whether a package's `__init__.py` imports `function`, or its module's `__all__` has it, by any name."""
    name = public_name(function)
    if any(_exporters(file, function, name)):
        return True
    aliases = _aliases(file, function) if name == _global_name(function) else ()
    return any(stands_for(each, alias, function) for alias in aliases for each in _exporters(file, function, alias))


def _exporters(file: File, function: Function, word: str) -> Iterator[Module]:
    """Yield the module of `function` if its `__all__` lists `word`, and the other packages that bind `word`."""
    home = function.module
    if any(each.line.text.startswith("__all__") for each in mentions(home.source.body, word, False)):
        yield home
    for each in modules_with(file, word, lambda each: each.path.endswith("__init__.py")):
        if each.name == each.package and each is not home and (binding := each.binding(word)) and not binding.fallback:
            yield each


def is_dead(file: File, function: Function) -> bool:
    """Return whether `function` is unused in its module, and nothing imports that module of a package with exports."""
    home, word = function.module, public_name(function)
    packages = map(home.load, accumulate(home.package.split("."), "{}.{}".format)) if home.package else ()
    exports = any(each and each.bindings for each in packages)
    if not exports or function.statement.decorators or any(mentions(home.source.body, word)):
        return False
    return home.name != home.package and all(each is home for each in modules_with(file, home.name.rpartition(".")[2]))


def tests_sizes(file: File, call: Value, seen: set[Function] | None = None) -> bool:
    """Return whether a condition on the way to `call`, in a caller or in `forward`, limits a size to certain values."""
    guards, function = (call.place.guards, call.place.function) if call.place else ((), None)
    if any(map(_limits_size, sources(*(condition for condition, _ in guards)))):
        return True
    seen = set() if seen is None else seen
    if function is None or function in seen:
        return False
    seen.add(function)
    forward = (function.methods or {}).get("forward") if function.name == "backward" else None
    earlier = trace(forward).values[-1:] if forward else calls_of(file, function)
    return any(tests_sizes(file, each, seen) for each in earlier)


def _limits_size(test: Value) -> bool:
    if test.op in ("==", "!="):
        numbers = [arg for arg in test.args if (arg.integer or 0) > 4 or arg.name in ("next_power_of_2", "**", "<<")]
        return bool(numbers) and any(map(sizes, test.args))
    return test.op in ("in", "not in", "&", "call", "math.log2") and any(map(sizes, test.inputs))
