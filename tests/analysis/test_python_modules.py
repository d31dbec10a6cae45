"""A memoized result depends on each Python file that it has read."""

from sphinxext_opdocs.analysis.python.modules import Modules
from sphinxext_opdocs.support.memo import Memo


def test_a_result_depends_on_a_file_whose_tree_was_already_parsed(tmp_path):
    file = tmp_path / "ops.py"

    def count_statements(memo):
        modules = Modules([file], memo)
        modules.tree(str(file))
        return memo.get("count", lambda: len(modules.tree(str(file)).body))

    file.write_text("a = 1\n")
    first_run = Memo()
    assert count_statements(first_run) == 1
    file.write_text("a = 1\nb = 2\n")
    assert count_statements(Memo(first_run.results)) == 2
