"""Running statements other than loops."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from sphinxext_opdocs.analysis.cpp.kernel_walk import (
    builds,
    calls,
    checks,
    classes,
    types,
    unknown_code,
)
from sphinxext_opdocs.analysis.cpp.kernel_walk.cpp_values import Argument, NamedType
from sphinxext_opdocs.analysis.cpp.kernel_walk.declarations import Context, Found
from sphinxext_opdocs.analysis.cpp.kernel_walk.dtype_spellings import CPP_TYPES
from sphinxext_opdocs.analysis.cpp.kernel_walk.walk import Exits, Walk, constant
from sphinxext_opdocs.analysis.cpp.syntax import tree
from sphinxext_opdocs.analysis.cpp.syntax.groups import Group
from sphinxext_opdocs.analysis.cpp.syntax.statement_parser import statements_in
from sphinxext_opdocs.analysis.kernels.paths import Check, Risk
from sphinxext_opdocs.analysis.kernels.runs import ALL_RUNS, NO_RUNS, Runs
from sphinxext_opdocs.analysis.kernels.values import (
    DtypeOf,
    Items,
    Unknown,
    Value,
    alternatives_of,
    is_constant,
)

#: torch's errors are of these classes, and derive from ``std::exception`` alone.
_CATCHES_TORCH_ERRORS = ("Error", "exception")
_MISSES_TORCH_ERRORS = ("runtime_error", "logic_error", "invalid_argument", "out_of_range")


def run_block(walk: Walk, body: Group) -> None:
    with walk.block():
        run_all(walk, body.parsed(statements_in))


def run_all(walk: Walk, statements: list[tree.Node]) -> None:
    for statement in statements:
        if not walk.paths.alive:
            return
        walk.run(statement)


def run_alone(walk: Walk, statement: tree.Node | None) -> None:
    """Run the body of a branch or a loop, which is a block even without braces."""
    if isinstance(statement, tree.Block):
        run_block(walk, statement.body)
    elif statement is not None:
        with walk.block():
            walk.run(statement)


# Declarations


def variable(walk: Walk, node: tree.Variable) -> None:
    if node.value is not None:
        declare(walk, node, walk.argument(node.value))
        return
    given = calls.evaluated_arguments(walk, node.given) if node.given else []
    is_plain = node.type.name == "auto" or node.type.is_reference or node.type.is_pointer
    if len(given) == 1 and is_plain and not node.is_array:
        declare(walk, node, given[0])
    elif node.is_array:
        items = Items(tuple(argument.value for argument in given))
        declare(walk, node, Argument(items if given else walk.paths.unknown("run-time", node.name)))
    else:
        braces = node.given is not None and node.given.bracket == "{"
        value = types.construct(walk, walk.value(node.type), given, braces=braces)
        if braces and not given and node.type.name in CPP_TYPES:
            value = 0
        walk.declare(node.name, value, is_const=node.type.is_const)


def declare(walk: Walk, node: tree.Variable, given: Argument) -> None:
    """Declare the variable with a value, or as a reference to another."""
    type_ = node.type
    place = given.place
    is_const = type_.is_const and not type_.is_pointer
    for position, name in enumerate(node.unpacked):
        is_record = not isinstance(alternatives_of(given.value)[0], Items)
        step = _field_name(given.value, position) if is_record else position
        if type_.is_reference and place:
            walk.bind(name, place._replace(path=(*place.path, step)))
        else:
            walk.declare(name, walk.part(given.value, step), is_const=is_const)
    if node.unpacked:
        return
    value = given.value if node.is_array else walk.converted(given.value, type_)
    if node.is_static and not is_const and is_constant(value):
        value = walk.paths.unknown("unknown-value", node.name)  # an earlier call may have set it
    elif type(value) is Unknown and value.doubt is None and value.identity is None:
        value = replace(value, identity=(object(),))  # so that two tests of it agree
        if node.value is not None:
            checks.remember(walk, value, node.value)
    is_under_condition = walk.paths.depth > walk.frame.block_depth
    if type_.is_reference and place and value == given.value and not is_under_condition:
        walk.bind(node.name, place._replace(is_const=place.is_const or is_const))
        return
    walk.declare(node.name, value, is_const=is_const)
    if type_.is_reference and not is_const and isinstance(node.value, tree.Call):
        # The call may have returned a reference to a variable that it was given.
        others = unknown_code.places_named(walk, node.value.given.words - {node.name})
        cell = walk.frame.variables[node.name].cell
        cell.may_alias = tuple(other for other in others if not other.is_const)


def _field_name(record: Value, position: int) -> str:
    return classes.field_at(getattr(record, "type", None), position)


def alias(walk: Walk, node: tree.Alias) -> None:
    target = node.target
    is_import = isinstance(target, tree.Type) and target.name == node.name
    value = walk.value(target) if not isinstance(target, tree.Unreadable) else None
    if value is None:
        value = walk.paths.unknown("unreadable", node.name)
    # After `using std::swap`, the name still means what it would mean anyway.
    if not is_import or not isinstance(value, NamedType):
        walk.declare(node.name, value, is_const=True)


def local_type(walk: Walk, node: tree.Class | tree.Enum) -> None:
    frame = walk.frame
    constants = [name for name, place in frame.variables.items() if place.is_const]
    bindings = tuple((name, walk.read(frame.variables[name])) for name in constants)
    context = Context(frame.context.file, frame.context.scopes, None, bindings)
    type_ = NamedType(node.name, (), (Found(node, context),))
    walk.bind(node.name, constant(type_))
    if isinstance(node, tree.Enum) and not node.is_scoped:
        for name, _ in node.constants:
            walk.bind(name, constant(classes.static_member(walk, type_, name)))


# Branches


def if_chain(walk: Walk, first: tree.If) -> None:
    """``if`` with all its ``else if``, which are taken in a loop as there may be hundreds."""
    paths, sets = walk.paths, walk.sets
    depth = paths.depth
    ended = NO_RUNS
    node: tree.Node | None = first
    with walk.block():
        while isinstance(node, tree.If) and paths.alive:
            paths.place = node.place
            if node.setup:
                walk.frame.block_depth = paths.depth
                walk.run(node.setup)
            checks.note_if_it_guards(walk, node)
            holds = walk.condition(node.condition)
            taking, others = sets.both(paths.alive, holds), sets.without(paths.alive, holds)
            if taking:
                paths.depth = depth + 1 if others else paths.depth
                paths.alive = taking
                run_alone(walk, node.if_true)
                ended = sets.either(ended, paths.alive)
            paths.alive = others
            node = node.if_false
        if paths.alive:
            run_alone(walk, node)
    paths.alive, paths.depth = sets.either(ended, paths.alive), depth


def guarded(walk: Walk, node: tree.Guarded) -> None:
    walk.paths.either_way(
        builds.runs_of(walk.paths, node.guards, node.place),
        partial(walk.run, node.statement),
        lambda: None,
    )


def switch(walk: Walk, node: tree.Switch) -> None:
    """Go through the body once. Each label lets its runs in, and they stay until a ``break``."""
    paths, sets = walk.paths, walk.sets
    with walk.block():
        paths.place = node.place
        if node.setup:
            walk.run(node.setup)
        subject = walk.value(node.subject)
        statements = node.body.parsed(statements_in)
        entering, unmatched = _runs_of_labels(walk, node, subject, statements)
        exits = Exits(is_loop=False)
        walk.frame.exits.append(exits)
        paths.alive = NO_RUNS
        paths.depth += 1
        for statement in statements:
            if statement in entering:
                paths.alive = sets.either(paths.alive, entering[statement])
            elif paths.alive:
                walk.run(statement)
        paths.depth -= 1
        walk.frame.exits.pop()
    paths.alive = sets.either(sets.either(paths.alive, exits.broken), unmatched)


def _runs_of_labels(
    walk: Walk, node: tree.Switch, subject: Value, statements: list[tree.Node]
) -> tuple[dict[tree.Node, Runs], Runs]:
    """The runs that start at each label, and those that have none."""
    paths, sets = walk.paths, walk.sets
    labels = []
    for statement in statements:
        label = statement.statement if isinstance(statement, tree.Guarded) else statement
        if isinstance(label, tree.Label):
            is_built = ALL_RUNS
            if isinstance(statement, tree.Guarded):
                is_built = builds.runs_of(paths, statement.guards, statement.place)
            labels.append((statement, label, is_built))
    if isinstance(subject, Unknown) and subject.identity is None:
        subject = Unknown(subject.doubt, subject.subjects, object(), subject.is_positive)

    unmatched = paths.alive
    entering = {}
    for statement, label, runs in sorted(labels, key=lambda entry: entry[1].value is None):
        if label.value is not None:
            runs = sets.both(runs, walk.operations.compare("==", subject, walk.value(label.value)))
            if isinstance(subject, DtypeOf):
                paths.place = node.place
                paths.mark("switch", subject.argument, runs)
        entering[statement] = sets.both(unmatched, runs)
        unmatched = sets.without(unmatched, runs)
    return entering, unmatched


def jump(walk: Walk, node: tree.Jump) -> None:
    paths, frame = walk.paths, walk.frame
    if node.keyword == "return":
        walk.leave_function(ALL_RUNS, walk.value(node.value) if node.value else None)
    elif node.keyword == "break" and frame.exits:
        frame.exits[-1].broken = walk.sets.either(frame.exits[-1].broken, paths.alive)
    elif loops := [exits for exits in frame.exits if exits.is_loop]:
        loops[-1].continued = walk.sets.either(loops[-1].continued, paths.alive)
    else:
        return  # it belongs to a loop in a macro that could not be expanded
    paths.alive = NO_RUNS


def try_block(walk: Walk, node: tree.Try) -> None:
    paths, sets = walk.paths, walk.sets
    start, throws_before = paths.alive, walk.foreign_throws
    marks_before, paths.marks = paths.marks, {}
    paths.depth += 1
    run_block(walk, node.body)
    ended = paths.alive
    failed = sets.without(start, sets.either(ended, _runs_that_jumped(walk)))
    for mark, runs in list(paths.marks.items()):
        # What a run had named before it failed is no evidence for the code that it goes on with.
        paths.marks[mark] = sets.without(runs, failed)
        if isinstance(mark, Risk):
            # A handler may save a run that would fail later on, so the risk has to be decided.
            throws = sets.both(runs, paths.ask(Unknown(mark.doubt, mark.subjects)))
            failed, ended = sets.either(failed, throws), sets.without(ended, throws)
    for mark, runs in paths.marks.items():
        if not isinstance(mark, Check):  # a handler may let a call through that fails it
            marks_before[mark] = sets.either(marks_before.get(mark, NO_RUNS), runs)
    paths.marks = marks_before
    has_foreign_throws = walk.foreign_throws > throws_before
    for handler in node.handlers:
        paths.place = handler.body.place
        paths.alive = sets.both(failed, _caught_by(walk, handler, has_foreign_throws))
        failed = sets.without(failed, paths.alive)
        with walk.block():
            if handler.caught:
                walk.declare(handler.caught.name, paths.unknown("run-time"))
            run_block(walk, handler.body)
        ended = sets.either(ended, paths.alive)
    paths.depth -= 1
    paths.alive = ended


def _runs_that_jumped(walk: Walk) -> Runs:
    jumped = NO_RUNS
    for runs, _ in walk.frame.returns:
        jumped = walk.sets.either(jumped, runs)
    for exits in walk.frame.exits:
        jumped = walk.sets.either(jumped, walk.sets.either(exits.broken, exits.continued))
    return jumped


def _caught_by(walk: Walk, handler: tree.Handler, has_foreign_throws: bool) -> Runs:
    caught = handler.caught.type.name if handler.caught and handler.caught.type else ""
    if caught in ("", "exception"):
        return ALL_RUNS
    if not has_foreign_throws and caught in _CATCHES_TORCH_ERRORS + _MISSES_TORCH_ERRORS:
        return ALL_RUNS if caught in _CATCHES_TORCH_ERRORS else NO_RUNS
    doubt = walk.paths.doubt("unknown-value", f"catch ({caught})")
    return walk.paths.ask(Unknown(doubt, frozenset(walk.paths.dtype_variables)))
