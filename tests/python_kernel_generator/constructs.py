"""The templates that kernels are made of.

``<kind>`` is replaced by a template of that kind, and ``<kind:1>`` by the same one wherever it is
repeated in one template. ``<name>`` is a fresh name. In a statement, the lines before ``---`` go to
the top of the module, and those before ``===`` into a module that the reader is not given.
"""

DTYPES = [
    *["float32", "float16", "bfloat16", "float64"] * 3,
    *["int32", "int64", "int8", "uint8", "bool", "complex64", "float8_e4m3fn", "half", "long"],
]

#: Other modules of the package, by their files.
MODULES = {
    "utils/__init__.py": "from .checks import *\nfrom .checks import need_floats as floats_only\n",
    "utils/checks.py": """
import functools

import torch

HALVES = (torch.float16, torch.bfloat16)


def need_floats(*tensors, allow=HALVES + (torch.float32,)):
    for tensor in tensors:
        if tensor is not None and tensor.dtype not in allow:
            raise TypeError(f"expected floats, got {tensor.dtype}")


def need(tensor, dtype, *, strict=True):
    assert tensor.dtype == dtype or not strict


def contiguous(function):
    @functools.wraps(function)
    def wrapper(*args, **kwargs):
        args = [arg.contiguous() if isinstance(arg, torch.Tensor) else arg for arg in args]
        return function(*args, **{key: value for key, value in kwargs.items()})

    return wrapper


def cast_to(dtype):
    def decorate(function):
        def wrapper(tensor, *rest):
            return function(tensor.to(dtype), *rest)

        return wrapper

    return decorate
""",
}

TEMPLATES = {
    "dtypes": ["(<dtype>, <dtype>)", "[<dtype>, <dtype>, <dtype>]", "{<dtype>, <dtype>, <dtype>, <dtype>}", "utils.HALVES", "(*utils.HALVES, <dtype>)"],
    "tensor": ["x", "x", "x", "t", "t", "y"],
    "value": [
        "<tensor>", "<tensor>.contiguous()", "<tensor>.to(<dtype>)", "<tensor>.float()",
        "<tensor>.to(dtype=<tensor>.dtype)", "<tensor>.type_as(<tensor>)", "<tensor>.t()", "<tensor>[:, :]",
        "(<tensor> * 2)", "(0.5 * <tensor>)", "(<tensor> + <tensor>)", "(<tensor> / 2)", "(1 - <tensor>)",
        "(<tensor> > 0)", "(-<tensor>)", "(<tensor> @ <tensor>)", "(<tensor> // 2)", "(<tensor> & 1)", "(<tensor> ** 2)",
        "(<tensor> << 1)", "(~<tensor>)", "(<tensor> % 2)", "(<tensor> * <tensor>.sum())", "(<tensor> * x.new_ones((), dtype=<dtype>))", "(<tensor> + x.to(<dtype>).t())", "(<tensor> * (mode + 1))",
        "<tensor>.abs()", "torch.exp(<tensor>)", "<tensor>.cumsum(dim=0)", "<tensor>.cumsum(0, dtype=<dtype>)",
        "torch.empty_like(<tensor>, dtype=<dtype>).zero_()", "torch.ones(x.shape, dtype=<tensor>.dtype, device=x.device)",
        "<tensor>.new_ones(*x.shape)", "torch.full(x.shape, 300, dtype=<tensor>.dtype)", "torch.full(x.shape, 1.5)",
        "torch.where(x.new_ones(x.shape, dtype=torch.bool), <tensor>, <tensor>)", "<tensor>.clamp(min=0.5)",
        "F.softmax(<tensor>, dim=-1)", "F.linear(<tensor>, <tensor>)", "<tensor>.sort(dim=0).values",
        "<tensor>[torch.arange(len(x))]", "torch.cat([<tensor>, <tensor>])[: len(x)]", "<tensor>.view(-1).view(x.shape)",
        "<tensor>.masked_fill(torch.eye(len(x)) > 0, float('-inf'))", "<tensor>.clone().mul_(0.5)",
        "torch.lgamma(<tensor>)", "(<value> if <condition> else <value>)", "<value>.clone()",
    ],
    "condition": [
        *["<tensor>.dtype == <dtype>", "<tensor>.dtype in <dtypes>", "<tensor>.dtype not in <dtypes>"] * 2,
        "<tensor>.dtype != <dtype>", "<tensor>.dtype is <dtype>", "<tensor>.dtype == <tensor>.dtype",
        "<tensor>.is_floating_point()", "torch.is_complex(<tensor>)", "<tensor>.dtype.is_signed",
        "<tensor>.element_size() <= 2", "<tensor>.dtype.itemsize * 8 == 32", "16 // <tensor>.element_size() > 2",
        "1 < <tensor>.element_size() < 8", "4 / <tensor>.element_size() == 0.5", "str(<tensor>.dtype).endswith('16')",
        "'float' in f'{<tensor>.dtype}'", "(<tensor>.dtype, <tensor>.dtype) == (<dtype>, <dtype>)",
        "len({x.dtype, <tensor>.dtype}) == 1", "all(one.dtype in <dtypes> for one in (x, <tensor>))",
        "any([one.dtype == <dtype> for one in (x, <tensor>)])", "torch.promote_types(x.dtype, x.dtype) == <dtype>",
        "flag", "not flag", "flag is True", "mode == 1", "mode > 0", "mode in (0, 2)", "other is None",
        "(other is not None and other.dtype == <tensor>.dtype)", "isinstance(other, torch.Tensor)", "x.shape[0] > 2",
        "x.numel() == 0", "x.is_cuda", "x.device.type == 'cpu'", "os.environ.get('NOT_SET') is None",
        "(<condition> and <condition>)", "(<condition> or <condition>)", "(<condition> or <condition>)", "not (<condition>)",
    ],
    "error": ["TypeError", "ValueError", "RuntimeError", "NotImplementedError"],
    "caught": ["TypeError", "Exception", "RuntimeError", "(AssertionError, KeyError)", "LookupError"],
    "check": [
        "assert <condition>, 'refused'",
        "assert <tensor>.dtype in <dtypes>",
        "if <condition>:\n    raise <error>(f'got {x.dtype}')",
        "torch._check(<condition>, lambda: 'refused')",
        "assert x.dim() == 2 and x.shape[0] == x.size(1)",
        "utils.floats_only(<tensor>, other)",
        "utils.need_floats(<tensor>, allow=<dtypes>)",
        "need(<tensor>, dtype=<dtype>, strict=<condition>)",
        "<name> = torch.finfo(<tensor>.dtype).max",
        "assert torch.iinfo(<tensor>.dtype).bits >= 16",
        "<name> = {<dtype>: 1, <dtype>: 2, <dtype>: 3}[<tensor>.dtype]",
        "<name> = other.shape",
        "<name:1> = {<dtype>: 'a', <dtype>: 'b', <dtype>: None}\n---\nassert <name:1>.get(<tensor>.dtype) is not None",
        "<name:1> = {<dtype>: <dtype>, <dtype>: <dtype>}\n<name:1>[<dtype>] = <dtype>\n---\nt = t.to(<name:1>[<tensor>.dtype])",
        "<name:1> = {(one, two) for one in <dtypes> for two in <dtypes>}\n---\nassert (x.dtype, <tensor>.dtype) in <name:1>",
        "<name:1> = [<dtype>]\nif hasattr(torch, 'no_such_dtype'):\n    <name:1>.append(<dtype>)\nelse:\n    <name:1> += [<dtype>]\n---\nassert <tensor>.dtype in <name:1>",
        "<name:1> = (<dtype>,)\n<name:2> = <name:1>\n<name:1> = <dtypes>\n---\nassert <tensor>.dtype in <name:2> or <tensor>.dtype in <name:1> and flag",
        "<name:1> = {<dtype>}\ndef <name:2>(dtype):\n    <name:1>.add(dtype)\n<name:2>(<dtype>)\n---\nassert <tensor>.dtype in <name:1>",
        "<name:1> = [<dtype>]\n<name:2> = <name:1>\n<name:2>.append(<dtype>)\n---\nassert <tensor>.dtype in <name:1>",
        "<name:1> = [<dtype>]\ndef <name:2>(table):\n    table.append(<dtype>)\n<name:2>(<name:1>)\n---\nassert <tensor>.dtype in <name:1>",
        "try:\n    import no_such_library\n    <name:1> = <dtypes>\nexcept ImportError:\n    <name:1> = <dtypes>\n---\nassert <tensor>.dtype in <name:1>",
        "class <name:1>(enum.Enum):\n    A = <dtype>\n    B = <dtype>\n---\n<name:2> = <name:1>.A if <condition> else <name:1>.B\nassert <tensor>.dtype == <name:2>.value or <name:2> is <name:1>.B",
        "def <name:1>(tensor):\n    assert tensor.dtype in <dtypes>\n===\n---\nhidden.<name:1>(<tensor>)",
        "def <name:1>(tensor):\n    return tensor.dtype in <dtypes>\n===\n---\nif hidden.<name:1>(<tensor>):\n    <block>",
        "def <name:1>(table):\n    table.append(<dtype>)\n===\n---\n<name:2> = [<dtype>]\nhidden.<name:1>(<name:2>)\nassert <tensor>.dtype in <name:2>",
    ],
    "statement": [
        *["<check>", "t = <value>"] * 8,
        "t = t.clone()\nt += <value>",
        "t = t.clone()\nt[0] = <tensor>[0]",
        "t = t.clone()\nt[torch.arange(1)] = <tensor>[0].clone()",
        "t = t.clone()\n<name:1> = t\n<name:1>.data = t.float()",
        "t, <name> = <value>, <value>",
        "<name:1> = collections.namedtuple('Pair', 'one two')\n---\n<name:2> = <name:1>(<value>, two=<tensor>)\nt = <name:2>.one if <condition> else <name:2>[1]",
        "x = x.to(<dtype>) if <condition> else x",
        *["if <condition>:\n    <block>", "if <condition>:\n    <block>\nelse:\n    <block>"] * 2,
        "if <condition>:\n    return t",
        "if <tensor:1>.dtype == <dtype>:\n    <name:1> = 1\nelif <tensor:1>.dtype in <dtypes>:\n    <name:1> = 2\nt = t * <name:1>",
        "match <tensor>.dtype:\n    case <dtype> | <dtype>:\n        <block>\n    case <dtype> if flag:\n        pass\n    case _:\n        raise <error>",
        "<name:1> = <condition>\n<block>\nassert <name:1>",
        "<name:1> = [<dtype>]\n<name:2> = <name:1>\nif <condition>:\n    <name:2>.append(<dtype>)\nassert <tensor>.dtype in <name:1>",
        "<name:1> = {'dtype': <dtype>}\nif <condition>:\n    <name:1>['dtype'] = x.dtype\nt = torch.ones(x.shape, **<name:1>)",
        "try:\n    <block>\nexcept <caught>:\n    <block>",
        "try:\n    <check>\nexcept <caught>:\n    <block>\nelse:\n    <block>",
        "try:\n    <block>\nfinally:\n    <check>",
        "with torch.no_grad():\n    <block>",
        "with contextlib.suppress(<caught>):\n    <block>",
        "with torch.autocast('cpu'):\n    t = <tensor:1> @ <tensor:1>",
        "for <name:1> in (x, t, other):\n    if <name:1> is None:\n        continue\n    assert <name:1>.dtype in <dtypes> or <condition>",
        "for <name:1> in <dtypes>:\n    if <tensor>.dtype == <name:1>:\n        break\nelse:\n    raise <error>",
        "for <name> in range(x.shape[0]):\n    <block>",
        "for <name> in range(mode):\n    <block>",
        "for <name:1> in range(20):\n    if <name:1> == 12:\n        <block>",
        "<name:1> = []\nfor <name> in range(len(x)):\n    <name:1>.append(t)\n    t = <value>\nassert <name:1>[-1].dtype in <dtypes>",
        "<name:1>, <name:2> = x, t\nfor <name> in range(len(x) + 1):\n    <name:1>, <name:2> = <name:2>, <name:1>\nassert <name:1>.dtype in <dtypes>",
        "<name:1> = 0\nwhile <name:1> < 3:\n    <name:1> += 1\n    <block>",
        "<name:1> = 1\nwhile <name:1> < <tensor>.element_size():\n    <name:1> *= 2\nassert <name:1> != 2",
        "t, <name> = [one.to(<dtype>) if one.dtype == <dtype> else one for one in (t, x)]",
        "assert [one for one in (x, t) if one.dtype in <dtypes>]",
        "def <name:1>(x, t=t):\n    <block>\n    return t\nt = <name:1>(<value>)",
        "<name:2> = <dtype>\ndef <name:1>():\n    nonlocal <name:2>\n    <name:2> = <tensor>.dtype\nif <condition>:\n    <name:1>()\nassert x.dtype == <name:2>",
        "<name:1> = lambda tensor: tensor.dtype == <name:2>\n<name:2> = <dtype>\nassert <name:1>(<tensor>) or <condition>",
        "<name:1> = functools.partial(need, dtype=<dtype>)\n<name:1>(<tensor>, strict=flag)",
        "def <name:1>(x, y, other, flag, mode=2):\n    t = x\n    <block>\n    return t\n---\nt = <name:1>(<tensor>, y, other, flag=flag)",
        "@utils.contiguous\ndef <name:1>(x, y, other, flag, mode):\n    t = x\n    <block>\n    return t\n---\nt = <name:1>(<tensor>, y, other, not flag, mode=mode)",
        "@utils.cast_to(<dtype>)\ndef <name:1>(x, y, other, flag, mode):\n    t = x\n    <block>\n    return t\n---\nt = <name:1>(<tensor>, y, None, flag, mode)",
        "class <name:1>(torch.autograd.Function):\n    @staticmethod\n    @utils.contiguous\n    def forward(ctx, x, y, other, flag, mode):\n        t = x\n        ctx.mode = mode\n        <block>\n        return t.clone()\n---\nt = <name:1>.apply(<tensor>, y, other, flag, mode)",
        "@dataclasses.dataclass\nclass <name:1>:\n    dtype: torch.dtype = <dtype>\n    def check(self, tensor):\n        assert tensor.dtype == self.dtype\n---\n<name:2> = <name:1>()\nif <condition>:\n    <name:2>.dtype = <tensor>.dtype\n<name:2>.check(x)",
        "library.define('<name:1>(Tensor x, Tensor y, Tensor? other=None, bool flag=True, *, int mode=1) -> Tensor')\n@torch.library.impl(library, '<name:1>', 'CPU')\ndef _(x, y, other=None, flag=True, *, mode=1):\n    t = x\n    <block>\n    return t.clone()\n---\nt = torch.ops.<namespace>.<name:1>(<tensor>, y, flag=flag)",
    ],
}  # fmt: skip
