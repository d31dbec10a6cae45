"""The C++ preprocessor gives the tokens that gcc gives. benchmarks/preprocessor.py runs more."""

import shutil

import pytest
from preprocessor_generator import compare


@pytest.mark.skipif(not shutil.which("gcc"), reason="gcc is not installed")
def test_generated_programs_give_the_tokens_of_gcc(tmp_path):
    outcomes = [compare(seed, tmp_path / str(seed)) for seed in range(60)]
    assert [outcome.detail for outcome in outcomes if outcome.detail] == []
    assert sum(outcome.verdict == "same" for outcome in outcomes) > 40
