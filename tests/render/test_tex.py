"""Formulas, in spellings that Markdown leaves alone."""

import pytest
from render.parsers import WITH_FORMULAS, description, formulas

from sphinxext_opdocs.render.markdown.tex import respelled


@pytest.mark.parametrize(
    ("latex", "written"),
    [
        (r"\frac{a_i}{b_{j}} + \alpha", r"\frac{a_i}{b_{j}} + \alpha"),
        ("x<a>b", r"x\lt a\gt b"),
        (r"|x| \|x\|", r"\vert x\vert \Vert x\Vert"),
        ("u*v*w^*", r"u * v * w^ \ast"),
        (r"\hat{a}_i \hat{b}_{j}", r"\hat{a} _ i \hat{b} _ {j}"),
        (r"\{a\,b\}", r"\lbrace a\thinspace b\rbrace"),
        ("f[i](x)~y~", r"f[i] (x)\ y\ {}"),
        (r"\begin{cases}a&b\\c&d\end{cases}", r"\begin{cases}a & b \cr c & d\end{cases}"),
        (r"a &= b \\[2pt] &= c", r"\begin{aligned}a & = b \cr & = c\end{aligned}"),
        (r"\begin{align*}a\end{align*}", r"\begin{aligned}a\end{aligned}"),
        (r"\begin{array}{c|c}a\end{array}", r"\begin{array}{c|c}a\end{array}"),
        (r"x_\text{a<b}", r"x_{\text{a}{\lt}\text{b}}"),
        (r"\text{if $x>0$}", r"{\text{if }{x\gt0}}"),
        (r"\text{kernel\_size or a_b}", r"\text{kernel\_size or a_b}"),
        ("a % why\n+ 5\\%", r"a + 5\%"),
        (r"\href{javascript:f()}{x}", r"\text{javascript:f()}{x}"),
    ],
)
def test_spellings(latex, written):
    assert respelled(latex) == written


@pytest.mark.parametrize("parse", WITH_FORMULAS)
def test_a_blank_line_starts_another_formula_outside_an_environment(parse):
    rst = ".. math::\n   :nowrap:\n\n   - a\n\n   \\begin{matrix} b\n\n   c \\end{matrix}"
    assert formulas(parse(description(rst))) == ["- a", r"\begin{matrix} b c \end{matrix}"]
