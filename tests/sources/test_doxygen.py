"""Doxygen's directions, copies and trailing comments reach the right operator and argument."""

import pytest
from readers import read_text

from sphinxext_opdocs.prose import rst
from sphinxext_opdocs.prose.markdown_to_rst import to_rst


def proses(folder, text, kind="source"):
    library = read_text(folder, kind, text, file="ops.cpp", name="mylib")
    return {operator.name: operator.prose for operator in library.operators}


def texts(prose):
    return {argument.name: argument.text for argument in prose.arguments}


@pytest.mark.parametrize(
    "line",
    [
        "@param [out] b The target.",
        "@param [in, out] b The target.",
        "@param[in/out] b The target.",
        r"\param[IN,OUT] b - The target.",
        "@param b [inout] The target.",
        "@param b[out]: The target.",
    ],
)
def test_a_direction_is_no_name_and_no_text(tmp_path, line):
    code = f"""
        TORCH_LIBRARY(mylib, m) {{
          /// Mixes two images.
          /// @param [in] a [rows, columns] of pixels.
          /// {line}
          m.def("mix(Tensor a, Tensor(a!) b) -> ()");
        }}"""
    expected = {"a": rst.escape("[rows, columns] of pixels."), "b": "The target."}
    assert texts(proses(tmp_path, code)["mix"]) == expected


COPIES = """
    namespace ops {
    /// Softens an image.
    ///
    /// The edges stay.
    /// @param x A picture.
    Tensor blur(Tensor x);
    }
    /// @copydoc ops::blur(Tensor)
    /// It is quicker.
    Tensor quick(Tensor x) { return x; }
    /// @copydoc gone
    Tensor crop(Tensor x) { return x; }
    /// @copydoc circle
    Tensor circle(Tensor x) { return x; }
    TORCH_LIBRARY(mylib, m) {
      m.def("quick(Tensor x) -> Tensor", quick);
      m.def("crop(Tensor x) -> Tensor", crop);
      m.def("circle(Tensor x) -> Tensor", circle);
      /// @copybrief quick
      m.def("brief(Tensor x) -> Tensor");
    }"""


def test_a_copy_has_the_other_comment_or_is_no_prose(tmp_path):
    found = proses(tmp_path, COPIES)
    assert found["quick"].text == "Softens an image.\n\nThe edges stay.\n\nIt is quicker."
    assert texts(found["quick"]) == {"x": "A picture."}
    assert (found["brief"].text, found["brief"].arguments) == ("Softens an image.", ())
    assert found["crop"] is found["circle"] is None


@pytest.mark.parametrize("kind", ["source", "cpp"])
def test_a_trailing_comment_is_about_the_definition_before_it(tmp_path, kind):
    code = """
        TORCH_LIBRARY(mylib, m) {
          m.def("crop(Tensor x) -> Tensor");  ///< Cuts the edges
                                              ///< off an image.
          m.def("flip(Tensor x) -> Tensor");
          m.def("turn(Tensor x)"
                " -> Tensor");
          /**< Turns an image. */
          m.def("last(Tensor x) -> Tensor");
        }"""
    found = {name: one and one.text for name, one in proses(tmp_path, code, kind).items()}
    expected = {"crop": "Cuts the edges off an image.", "turn": "Turns an image."}
    assert found == {**expected, "flip": None, "last": None}


def test_trailing_comments_describe_parameters(tmp_path):
    code = """
        /// Softens an image.
        Tensor blur(const Tensor& image,  //!< A picture,
                                          //!< in colour.
                    std::array<int, 2> size = {kRows, kColumns} /**< Of the window. */,
                    int64_t radius);  ///< How far to look.
        Tensor crop(Tensor x);  ///< Cuts the edges off.
        TORCH_LIBRARY(mylib, m) {
          m.def("blur(Tensor x, int[2] size, int radius) -> Tensor", blur);
          m.def("crop(Tensor x) -> Tensor", crop);
        }"""
    found = proses(tmp_path, code)
    assert (found["blur"].text, found["crop"].text) == ("Softens an image.", "Cuts the edges off.")
    assert texts(found["blur"]) == {
        "x": "A picture, in colour.",
        "size": "Of the window.",
        "radius": "How far to look.",
    }


def test_markdowns_escapes_in_a_casual_text_are_undone():
    assert to_rst(r"Is \[v\] \< 0 or \"up\"?", is_casual=True) == rst.escape('Is [v] < 0 or "up"?')
