import onnx
from onnx.defs import OpSchema as S

P = S.FormalParameter
for version, types in (1, ["tensor(float)"]), (3, ["tensor(float)", "tensor(int8)"]):
    onnx.defs.register_schema(
        S(
            "Mix",
            "my.domain",
            version,
            "Blend `x` with the *rest*.",
            inputs=[
                P("x", "T", "The first part."),
                P("rest", "T", param_option=S.FormalParameterOption.Variadic, min_arity=2),
            ],
            outputs=[P("y", "T", "The blend.")],
            type_constraints=[("T", types, "Any of these.")],
            attributes=[
                S.Attribute("eps", onnx.helper.make_attribute("eps", 1e-9), "Keeps it finite.")
            ],
        )
    )
