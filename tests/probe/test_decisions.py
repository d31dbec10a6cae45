"""The worker's decisions, on real operators that are called in this process."""

import contextlib
import itertools

import pytest

from sphinxext_opdocs.model.schema import parse_schema
from sphinxext_opdocs.probe.protocol import Job, Outcome

torch = pytest.importorskip("torch")

from sphinxext_opdocs.probe.worker import cells, recipes, roles, safety  # noqa: E402
from sphinxext_opdocs.probe.worker.candidates import Clues  # noqa: E402
from sphinxext_opdocs.probe.worker.recipes import TensorSpec  # noqa: E402
from sphinxext_opdocs.probe.worker.search import Call, Search  # noqa: E402
from sphinxext_opdocs.probe.worker.trials import Trials  # noqa: E402

LIBRARY = torch.library.Library("decisions", "FRAGMENT")
NUMBERS = itertools.count()
MATRIX = TensorSpec((4, 4))


def define(arguments, kernel, name=None, result="Tensor"):
    name = name or f"op{next(NUMBERS)}"
    schema = f"{name}({arguments}) -> {result}"
    LIBRARY.define(schema)
    LIBRARY.impl(name, kernel, "CompositeExplicitAutograd")
    return Job(f"decisions::{name}", "cpu", parse_schema(schema).to_overload())


@pytest.fixture
def trials_of(tmp_path):
    with contextlib.ExitStack() as stack:

        def start(arguments, kernel, earlier=()):
            journal = tmp_path / "journal"
            journal.write_bytes(b"".join(outcome.to_line() for outcome in earlier))
            return stack.enter_context(
                contextlib.closing(Trials(define(arguments, kernel), journal))
            )

        yield start


def checked(condition, message):
    def kernel(x, *others):
        if not condition(x, *others):
            raise ValueError(message)
        return x.clone()

    return kernel


def test_the_search_follows_the_error(trials_of):
    kernel = checked(
        lambda x, how: x.shape[-1] == 7 and how == "cubic", "need 7 columns and 'cubic'"
    )
    call = Search(trials_of("Tensor x, str how", kernel)).find()
    assert (call.recipe["x"].shape[-1], call.recipe["how"]) == (7, "cubic")


def test_the_search_prefers_a_call_that_does_work(trials_of):
    trials = trials_of("Tensor x, bool work", lambda x, work: x.clone() if work else x[:0].clone())
    assert Search(trials).find().recipe["work"] is True


def test_the_search_gives_up_and_keeps_the_first_error(trials_of):
    search = Search(trials_of("Tensor x", checked(lambda x: False, "never")))
    assert (search.find(), search.first_error) == (None, "ValueError: never")


def test_clues():
    clues = Clues.of("expected [2, 3] or 'same' with v1.5, got 0")
    assert (clues.numbers, clues.shapes, clues.words) == ((2, 3), ((2, 3),), ("same",))


@pytest.mark.parametrize(
    ("kernel", "varied"),
    [
        (lambda a, b: a + b, ["a", "b"]),
        (lambda a, b: torch.nn.functional.embedding(b, a), ["a"]),
        (lambda a, b: b.index_select(0, a), ["b"]),
        (checked(lambda a, b: b.dtype == torch.float32, "bad scale"), ["a"]),
    ],
    ids=["peers", "index last", "index first", "a scale of one dtype"],
)
def test_which_tensors_are_varied(trials_of, kernel, varied):
    trials = trials_of("Tensor a, Tensor b", kernel)
    assert recipes.data_names(roles.settle(trials, Search(trials).find()).recipe) == varied


@pytest.mark.parametrize(
    ("condition", "message", "answer"),
    [
        (lambda x: True, "", "yes"),
        (torch.is_floating_point, "needs a floating dtype", "no"),
        (torch.is_floating_point, "refused", "no"),
        (torch.is_floating_point, "cannot allocate that much", "unknown"),
        (lambda x: x.is_floating_point() or (x == 1).all(), "out of range", "yes"),
        (lambda x: (x != x.long()).any(), "refused", "unknown"),
    ],
    ids=["runs", "blamed", "same values run", "memory", "other values run", "values to blame"],
)
def test_the_answer_for_one_dtype(trials_of, condition, message, answer):
    trials = trials_of("Tensor x", checked(condition, message))
    assert cells.judge(trials, Call({"x": MATRIX}, "float32"), "int32").answer == answer


def test_a_dtype_that_depends_on_a_mode_is_unknown(trials_of):
    kernel = checked(lambda x, mode: x.is_floating_point() or mode == "sum", "wrong dtype")
    call = Call({"x": MATRIX, "mode": "mean"}, "float32")
    cell = cells.judge(trials_of("Tensor x, str mode", kernel), call, "int32")
    assert (cell.answer, cell.reason) == ("unknown", "it depends on mode: ValueError: wrong dtype")


def test_a_call_that_killed_an_earlier_worker_is_not_made_again(trials_of):
    trials = trials_of("Tensor x", torch.clone, earlier=[Outcome("crashed", "SIGSEGV")])
    call = Call({"x": MATRIX}, "float32")
    assert cells.judge(trials, call, "int8") == ("unknown", "SIGSEGV")
    assert cells.judge(trials, call, "int16").answer == "yes"


@pytest.mark.parametrize(
    ("name", "arguments", "result", "reason"),
    [
        ("all_reduce", "Tensor x", "Tensor", "communicates"),
        ("count", "int n", "int", "neither takes nor returns"),
        ("log", "Tensor x", "()", "returns nothing"),
        ("save", "Tensor x, str file_name", "Tensor", "'file_name'"),
        ("peek", "Tensor x, int ptr", "Tensor", "'ptr'"),
        ("fill", "Tensor(a!) x, str mode", "()", None),
    ],
)
def test_what_is_never_called(name, arguments, result, reason):
    found = safety.side_effect(define(arguments, print, name, result))
    assert reason in found if reason else found is None
