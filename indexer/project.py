"""The parsed files of one source, with their imports of each other resolved. A file is parsed when it is needed."""

from functools import lru_cache

from .flow import Function, Launch, Module
from .flow.calls import LAUNCH
from .flow.launch_sites import launch_sites
from .flow.modules import memoized
from .flow.statements import forget
from .import_graph import ImportGraph
from .import_paths import module_paths
from .syntax import Source, Statement, descend, parse
from .syntax.limits import CACHED_COLUMNS, CACHED_FILES
from .syntax.words import has_word

# A module is named after its path, so that a relative import is exact whichever folder the package is installed from.
_ROOT = "<project>"


class Project:
    """The modules of the files in `graph`. Each is parsed once, so that a `Function` is the same from all of them."""

    def __init__(self, graph: ImportGraph) -> None:
        self.graph = graph
        self._modules: dict[str, Module] = {}
        self._paths: dict[Module, str] = {}
        self._launches: dict[Module, list[Launch]] = {}

    def module(self, path: str) -> Module:
        """Return the module of the file `path`, which must be in `graph.texts`."""
        if path not in self._modules:
            *package, stem = _ROOT, *(part.replace(".", "/") for part in path.removesuffix(".py").split("/"))
            name = ".".join(package if stem == "__init__" else [*package, stem])
            self._modules[path] = Module(_parsed(path, self.graph.texts[path]), name, ".".join(package), self._load)
            self._paths[self._modules[path]] = path
        return self._modules[path]

    def path_of(self, module: Module) -> str:
        """Return the path of one of its modules."""
        return self._paths[module]

    def launches_in(self, module: Module) -> list[Launch]:
        """Return the launches that are written in `module`."""
        if module not in self._launches:
            self._launches[module] = launch_sites(module)
        return self._launches[module]

    def launches_of(self, kernel: Function) -> list[Launch]:
        """Return the launches of `kernel` in all files."""
        return [each for module in self.users(kernel) for each in self.launches_in(module) if each.kernel is kernel]

    def users(self, function: Function) -> list[Module]:
        """Return the modules that import the file of `function` and mention it, by its own name or by another."""
        if "users" not in function.memo:
            home = self._paths.get(function.module)
            paths = sorted(self.graph.users(home)) if home else []
            names, found = [function.name], dict.fromkeys([function.module])
            for name in names:
                having = (path for path in paths if has_word(self.graph.texts[path], name))
                for module in map(self.module, having):
                    found[module] = None
                    names += sorted(_aliases(module, name) - set(names))
            function.memo["users"] = list(found)
        users: list[Module] = function.memo["users"]
        return users

    def close(self) -> None:
        """Free the analyses of its modules, which must not be used afterwards."""
        forget(function for module in self._modules.values() for function in module.functions.values())
        self._modules, self._paths, self._launches = {}, {}, {}

    def _load(self, name: str, importer: Module) -> Module | None:
        root, *parts = name.split(".")
        if root == _ROOT:
            place = "/".join(part.replace("/", ".") for part in parts)
            path = next((path for path in module_paths(place) if path in self.graph.texts), None)
        else:
            path = self.graph.imports[self._paths[importer]].get(name)
        return self.module(path) if path else None


def source_of(text: str, path: str | None = None, graph: ImportGraph | None = None) -> Source:
    """Parse `text`, unless that was done lately. If it is the file `path` of `graph`, its module shares the result."""
    return _parsed(path, text) if path and graph and graph.texts.get(path) == text else _parsed_column(text)


def forget_columns() -> None:
    """Free the statements that `source_of` keeps of texts that are not files of a graph."""
    _parsed_column.cache_clear()


_parsed_column = lru_cache(maxsize=CACHED_COLUMNS)(parse)


@lru_cache(maxsize=CACHED_FILES)
def _parsed(path: str, text: str) -> Source:
    """Parse a file once for all the batches that need it. Equal files do not share their statements."""
    return parse(text)


def _aliases(module: Module, name: str) -> set[str]:
    """Return the globals of `module` that may be `name` or return it."""
    return set(module.made_from(name, lambda statement: _may_give(module, statement, name))) - {"__all__"}


def _may_give(module: Module, statement: Statement, name: str) -> bool:
    """Return whether `statement` is an assignment that uses `name`, or a host function that may return it."""
    if statement.keyword != "def":
        return has_word(statement.line.text, name)
    return has_word(_returning_text(module.functions[statement]), name)


@memoized
def _returning_text(function: Function) -> str:
    """Return the body of `function` if it is a host function that may return something and launches nothing."""
    text = "" if function.is_jit else "\n".join([each.line.text for each in descend(function.statement.body)])
    return text if "return" in text and not LAUNCH.search(text) else ""
