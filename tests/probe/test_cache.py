"""What makes a measurement run again, and what does not."""

import json
import shutil

from sites import Site, needs

pytestmark = needs("torch")

LIBRARY = '''
    import os
    def scale(x):
        """A docstring."""
        import helper  # only when it is called
        assert x.dtype in (*helper.DTYPES, getattr(torch, os.environ.get("ALSO", "float32")))
        return x * 2
    lib.define("scale(Tensor x) -> Tensor")
    lib.impl("scale", scale, "CPU")
'''


def measure(site):
    """Whether anything was run, and the dtypes."""
    run = site.opdocs("show", "mylib", "-c", site.docs, "--format", "json").passed()
    row = json.loads(run.out)["operators"][0]["overloads"][0]["availability"]["cpu"]
    return "measuring" in run.err, row["supported"]


def test_only_content_that_a_kernel_can_see_counts(site, tmp_path_factory):
    site.library(LIBRARY, probe=True)
    site.write("helper.py", "import torch\nDTYPES = []")
    site.environment["OPDOCS_CACHE_DIR"] = str(site.root / "cache")
    assert measure(site) == (True, ["float32"])

    checkout = Site(tmp_path_factory.mktemp("checkout"))
    checkout.environment = site.environment
    shutil.copytree(site.docs, checkout.docs, dirs_exist_ok=True, copy_function=shutil.copy)
    checkout.library(
        LIBRARY.replace("A docstring", "Other words").replace("only", "just"), probe=True
    )
    assert measure(checkout) == (False, ["float32"])

    checkout.write("helper.py", "import torch\nDTYPES = [torch.float64]")
    assert measure(checkout) == (True, ["float32", "float64"])
    checkout.environment["ALSO"] = "float16"
    assert measure(checkout) == (True, ["float16", "float64"])


def test_a_variable_that_no_kernel_reads_does_not_count(site):
    code = """
        def pool(x, mode):
            return {"max": x.amax, "mean": x.mean}[mode](0)
        lib.define("pool(Tensor x, str mode='max') -> Tensor")
        lib.impl("pool", pool, "CPU")
    """
    site.library(code, probe=True)
    site.environment |= {"OPDOCS_CACHE_DIR": str(site.root / "cache"), "BUILD_NUMBER": "1"}
    assert measure(site)[0]
    site.environment["BUILD_NUMBER"] = "2"
    assert not measure(site)[0]
