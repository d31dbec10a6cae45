"""``TORCH_LIBRARY`` definitions, read without a compiler."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from sphinxext_opdocs.errors import OpdocsError
from sphinxext_opdocs.files import read_text
from sphinxext_opdocs.limits import check_count, check_depth
from sphinxext_opdocs.model import Library, Location, Overload, Prose, dotted
from sphinxext_opdocs.prose.markdown import from_markdown
from sphinxext_opdocs.schema import parse_schema
from sphinxext_opdocs.sources.collecting import Collector
from sphinxext_opdocs.sources.cpp_tokens import Macros, Token, tokenize
from sphinxext_opdocs.sources.preprocessor import conjunction
from sphinxext_opdocs.sources.spec import ReaderSpec
from sphinxext_opdocs.sources.wrappers import with_wrappers

_LIBRARY_MACRO = re.compile(r"(STABLE_)?TORCH_LIBRARY(_FRAGMENT|_IMPL)?(_EXPAND)?")
_RELEVANT = re.compile(r"TORCH_LIBRARY|RegisterOperators|Library\s*&|#\s*define")
_NAME = re.compile(r"\s*(?:(\w+)::)?(\w+)(?:\.(\w+))?\s*")
_TRANSPARENT = {"TORCH_SELECTIVE_SCHEMA", "TORCH_SELECTIVE_NAME", "torch", "::", "schema", "(", ")"}
_NOT_PROSE = re.compile(
    r"(?i)^\s*(NOLINT|clang-format|@lint|TODO|FIXME|XXX|\w+\.(def|impl)\(|\"|.*\);\s*$|[-=/*#\s]+$)"
)
_DISPATCH_KEY = re.compile(r"(CPU|CUDA|XPU|MPS|MTIA|HPU|PrivateUse1)$|^Composite")
_NOT_A_BACKEND = re.compile(r"Autograd[A-Z]|Autocast")


@dataclass(frozen=True)
class _Scope:
    """A block in which *variable* is a ``torch::Library``."""

    variable: str
    depth: int
    namespace: str = ""
    dispatch_key: str = ""


def read(spec: ReaderSpec) -> Library:
    macros = Macros()
    files = {}
    count = 0
    for path in spec.paths:
        text = read_text(path, errors="replace")
        count += text.count(".def(")
        check_count(count, Location(str(path)))
        if _RELEVANT.search(text):
            files[str(path)] = list(tokenize(text, str(path), macros))
    scanner = _Scanner(macros, spec.wanted_namespace)
    for file, tokens in files.items():
        scanner.scan(file, [token for token in tokens if "0" not in token.guards])
    return with_wrappers(scanner.finish().library(spec), spec.python or ())


class _Scanner:
    def __init__(self, macros: Macros, namespace: str) -> None:
        self._macros = macros
        self._default_namespace = namespace
        self._collector = Collector()
        self._found: dict[tuple[str, str, str], tuple[Overload, Prose | None]] = {}
        self._backends: dict[tuple[str, str], set[str]] = {}

    def scan(self, file: str, tokens: list[Token]) -> None:
        scope: _Scope | None = None
        chain = ""  # what the current statement is calling methods on
        for index, token in enumerate(tokens):
            code = token.code
            if code == ";":
                chain = ""
            if scope and code in ("}", ";") and token.depth - (code == "}") <= scope.depth:
                scope = None
            if not code[:1].isalpha() and code[:1] != "_":
                continue
            before = [t.code for t in tokens[max(index - 2, 0) : index]]
            is_call = index + 1 < len(tokens) and tokens[index + 1].code == "("
            is_method = is_call and before[-1:] in (["."], ["->"])
            location = Location(file, token.line)
            if code == "RegisterOperators" or (scope and code == scope.variable):
                chain = code
            with self._collector.declaration(location):
                if is_call and _LIBRARY_MACRO.fullmatch(code):
                    scope = self._scope(_arguments(tokens, index + 1), token.depth)
                elif before == ["Library", "&"]:
                    scope = _Scope(code, token.depth)
                elif code in self._macros.defining:
                    raise OpdocsError(
                        f"the macro {code} defines an operator, and only a compiler can tell which"
                    )
                elif is_method and code == "op" and chain == "RegisterOperators":
                    self._define(_Scope("", 0), tokens, index, location)
                elif is_method and scope and chain == scope.variable and before[0] in (chain, ")"):
                    if code == "def":
                        self._define(scope, tokens, index, location)
                    elif code == "impl":
                        self._implement(scope, _arguments(tokens, index + 1))
                elif is_call and scope and not scope.dispatch_key and code.isupper():
                    self._check_macro_call(code, scope, _arguments(tokens, index + 1))

    def finish(self) -> Collector:
        for (namespace, name, _), (overload, prose) in self._found.items():
            backends = self._backends.get((namespace, dotted(name, overload.name)), ())
            self._collector.add(
                namespace, name, replace(overload, backends=tuple(sorted(backends))), prose
            )
        return self._collector

    def _scope(self, arguments: list[list[Token]], depth: int) -> _Scope:
        if len(arguments) < 2 or not all(arguments):
            raise OpdocsError("the library macro needs a namespace and a variable")
        names = [t.text for t in arguments[0] if re.match(r"\w", t.text)]
        # CONCAT(TORCH_EXTENSION_NAME, _suffix) joins its arguments.
        namespace = "".join(map(self._identifier, names[1:] or names))
        key = arguments[1][-1].text if len(arguments) > 2 else ""
        return _Scope(arguments[-1][-1].text, depth, namespace, key)

    def _identifier(self, name: str) -> str:
        value = self._macros.values.get(name)
        if value and value.isidentifier():
            name = value
        is_set_by_build = re.fullmatch(r"[A-Z][A-Z0-9]*(_[A-Z0-9]+)+", name)
        return self._default_namespace if is_set_by_build else name

    def _check_macro_call(self, name: str, scope: _Scope, arguments: list[list[Token]]) -> None:
        takes_library = any(
            [t.code for t in argument] == [scope.variable] for argument in arguments
        )
        if takes_library and not re.search("IMPL|DISPATCH", name):
            raise OpdocsError(
                f"the macro {name} may define an operator, and only a compiler can tell"
            )

    def _define(self, scope: _Scope, tokens: list[Token], index: int, location: Location) -> None:
        text = self._literal(_arguments(tokens, index + 1)[0], 0)
        if name_only := _NAME.fullmatch(text):
            namespace, name, overload_name = (part or "" for part in name_only.groups())
            signature = f"{dotted(name, overload_name)}(...)"
            overload = Overload(overload_name, signature, signature_unknown=True, location=location)
        else:
            schema = parse_schema(text)
            namespace, name, overload = schema.namespace, schema.name, schema.to_overload(location)
        namespace = namespace or scope.namespace
        if not namespace:
            raise OpdocsError(
                f"{name!r} is defined outside a library macro, so its namespace is unknown"
            )
        overload = replace(overload, condition=conjunction(tokens[index].guards))
        comment = tokens[index - 1].comment or tokens[max(index - 2, 0)].comment
        prose = _prose(comment, location)
        key = (namespace, name, overload.signature)
        if key in self._found:  # in another file, or another branch
            first, first_prose = self._found[key]
            conditions = dict.fromkeys([first.condition, overload.condition])
            overload = replace(first, condition=" || ".join(conditions) if all(conditions) else "")
            prose = first_prose or prose
        self._found[key] = (overload, prose)

    def _implement(self, scope: _Scope, arguments: list[list[Token]]) -> None:
        """A kernel that cannot be made out only goes unmentioned: it defines nothing."""
        named = _NAME.fullmatch("".join(token.text for token in arguments[0] if token.is_string))
        words = [token.code for argument in arguments[1:] for token in argument]
        given = (
            word.removeprefix("k")
            for previous, word in zip(["", *words], words, strict=False)
            if previous == "::"
            and _DISPATCH_KEY.search(word)
            and (word[0] == "k" or "DispatchKey" in words)
        )
        key = scope.dispatch_key or next(given, "")
        if named and _DISPATCH_KEY.search(key) and not _NOT_A_BACKEND.match(key):
            full_name = dotted(named[2], named[3] or "")
            self._backends.setdefault((named[1] or scope.namespace, full_name), set()).add(key)

    def _literal(self, tokens: Sequence[Token], depth: int) -> str:
        """The string that adjacent literals, and macros that stand for literals, make."""
        if len({token.guards for token in tokens}) > 1:
            raise OpdocsError("an #if splits the schema, so it has no single text")
        parts = []
        for token in tokens:
            value = self._macros.values.get(token.code)
            if token.is_string:
                parts.append(token.text)
            elif token.code == "," and parts:
                break  # the options of torch::schema
            elif value and depth < 3:
                parts.append(self._literal(list(tokenize(value, "", Macros())), depth + 1))
            elif token.code not in _TRANSPARENT:
                raise OpdocsError(
                    f"the schema is built from {token.text}, not from string literals"
                )
        return "".join(parts)


def _arguments(tokens: list[Token], opening: int) -> list[list[Token]]:
    """The arguments of the call whose parenthesis is at *opening*."""
    arguments: list[list[Token]] = [[]]
    depth = 0
    for index in range(opening + 1, len(tokens)):
        code = tokens[index].code
        if depth == 0 and code == ")":
            return arguments
        if (depth == 0 and code == ";") or depth < 0:
            break
        if depth == 0 and code == ",":
            arguments.append([])
            continue
        depth += (code in ("(", "{", "[")) - (code in (")", "}", "]"))
        check_depth(depth, None)
        arguments[-1].append(tokens[index])
    raise OpdocsError("the call has no closing parenthesis")


def _prose(comment: str, location: Location) -> Prose | None:
    lines = comment.split("\n")
    kept = "\n".join(line for line in lines if not line.strip() or not _NOT_PROSE.match(line))
    start = Location(location.file, max(location.line - len(lines), 1))
    return from_markdown(kept, start) if kept.strip() else None
