"""The worker's decisions, on real operators that are called in this process."""

import contextlib
import itertools

import pytest

from sphinxext_opdocs.model.schema import parse_schema
from sphinxext_opdocs.probe.journal import Journal
from sphinxext_opdocs.probe.outcomes import Failure
from sphinxext_opdocs.probe.protocol import Job

torch = pytest.importorskip("torch")

from sphinxext_opdocs.probe.dtypes import main_tensor  # noqa: E402
from sphinxext_opdocs.probe.dtypes.judge import Judge  # noqa: E402
from sphinxext_opdocs.probe.dtypes.main_tensor import WorkingCall  # noqa: E402
from sphinxext_opdocs.probe.running import safety  # noqa: E402
from sphinxext_opdocs.probe.running.recipes import TensorSpec  # noqa: E402
from sphinxext_opdocs.probe.running.trials import Trials  # noqa: E402
from sphinxext_opdocs.probe.search.call_search import Search  # noqa: E402
from sphinxext_opdocs.probe.search.candidate_values import can_build  # noqa: E402
from sphinxext_opdocs.probe.search.error_clues import Clues  # noqa: E402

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
            journal = stack.enter_context(contextlib.closing(Journal(tmp_path / "journal")))
            for result in earlier:
                journal.append(result)
            return Trials(define(arguments, kernel), journal)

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
    recipe = Search(trials_of("Tensor x, str how", kernel)).find()
    assert (recipe["x"].shape[-1], recipe["how"]) == (7, "cubic")


def test_the_search_prefers_a_call_that_does_work(trials_of):
    trials = trials_of("Tensor x, bool work", lambda x, work: x.clone() if work else x[:0].clone())
    assert Search(trials).find()["work"] is True


def test_the_search_gives_up_and_keeps_the_first_error(trials_of):
    search = Search(trials_of("Tensor x", checked(lambda x: False, "never")))
    assert (search.find(), search.first_error) == (None, "ValueError: never")


def test_clues():
    clues = Clues.of("expected [2, 3] or 'same' with v1.5; got 0")
    assert (clues.numbers, clues.shapes, clues.words) == ((2, 3), ((2, 3),), ("same",))


@pytest.mark.parametrize(
    ("kernel", "data"),
    [
        (lambda a, b: a + b, "a"),
        (lambda a, b: torch.nn.functional.embedding(b, a), "a"),
        (lambda a, b: b.index_select(0, a), "b"),
        (lambda a, b: b.masked_select(a), "b"),
        (lambda a, b: a.copy_(b * 2).clone(), "b"),
        (lambda a, b: a.add_(b).clone(), "a"),
    ],
    ids=["two inputs", "index last", "index first", "mask first", "output first", "update"],
)
def test_which_tensor_is_the_data(trials_of, kernel, data):
    trials = trials_of("Tensor a, Tensor b", kernel)
    assert main_tensor.identify(trials, Search(trials).find()).main == data


def cell_of(trials, dtype, **arguments):
    return Judge(trials, WorkingCall({"x": MATRIX, **arguments}, "x")).cells([dtype])[dtype]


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
    assert cell_of(trials, "int32").answer == answer


@pytest.mark.parametrize(
    ("message", "answer"), [("wrong dtype", "yes"), ("not implemented for 'Int'", "unknown")]
)
def test_another_mode_is_tried_before_a_no(trials_of, message, answer):
    kernel = checked(lambda x, mode: x.is_floating_point() or mode == "sum", message)
    assert cell_of(trials_of("Tensor x, str mode", kernel), "int32", mode="mean").answer == answer


def test_an_empty_result_is_no_yes(trials_of):
    trials = trials_of("Tensor x", lambda x: x * 2 if x.is_floating_point() else x[:0].clone())
    assert cell_of(trials, "int32").answer == "unknown"


def test_a_call_that_killed_an_earlier_worker_is_not_made_again(trials_of):
    trials = trials_of("Tensor x", torch.clone, earlier=[Failure("crashed", "SIGSEGV")])
    assert trials.attempt({"x": MATRIX}).message == "SIGSEGV"
    assert trials.attempt({"x": MATRIX._replace(dtype="int8")}).status == "ran"


def test_a_trial_gives_back_its_own_value_or_its_failure(trials_of):
    earlier = [False, None, ("a", 2), Failure("hung", "no answer")]
    trials = trials_of("Tensor x", torch.clone, earlier=earlier)
    assert [trials.run(pytest.fail) for _ in earlier] == earlier
    assert trials.run(lambda: ["new"]) == ["new"]
    assert (trials.count, trials.crashes, trials.hangs) == (5, 0, 1)


def test_no_value_is_made_up_for_a_list_of_lists(trials_of):
    trials = trials_of("int[] flat, int[][] nested", print)
    assert [can_build(operand) for operand in trials.operands] == [True, False]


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
