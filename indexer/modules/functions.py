"""Makes the value of a `def` or a lambda."""

import libcst as cst

from ..syntax import Statement
from .frame import Frame
from .values import Function, Value


def define_lambda(frame: Frame, node: cst.Lambda) -> Value:
    """Create the value of the lambda `node`."""
    body = Statement("lambda", frame.statement.node, frame.statement.line, [])
    body.body.append(Statement("", node.body, frame.statement.line, []))
    return define(frame, frame.name, node.params, [body])


def define(frame: Frame, name: str, params: cst.Parameters, body: list[Statement]) -> Function:
    """Create the value of a `def` or a lambda.

    Args:
        frame: The frame in which it is defined, and in which its defaults are evaluated.
        name: Its qualified name, such as `Model.forward`.
        params: Its parameters.
        body: Its statements.
    """
    positional, keyword_only = [*params.posonly_params, *params.params], params.kwonly_params
    defaults = {p.name.value: frame.evaluate(p.default) for p in (*positional, *keyword_only) if p.default}
    return Function(
        frame.statement,
        name,
        [param.name.value for param in positional],
        defaults,
        [param.name.value for param in keyword_only],
        params.star_arg.name.value if type(params.star_arg) is cst.Param else None,
        params.star_kwarg.name.value if params.star_kwarg else None,
        body,
        (frame.scope.outer if frame.defining else None) or frame.scope,  # a method does not see its class's names
        frame.defining,
    )
