"""Lists and objects inside a cell, as JSON or as pandas saves them. No code is run."""

import ast
import contextlib
import json
import re
from typing import Any

from clinical_evals.files.text import unique_keys

_STRING = r"""'(?:[^'\\]++|\\.)*+'|"(?:[^"\\]++|\\.)*+\""""
# NumPy writes ['a' 'b'] with no comma, which Python would read as ['ab'].
_ITEM_AND_GAP = re.compile(rf"""({_STRING}|[}}\d])(\s++(?=['"{{\d]))?""")
# <NodeRelationship.SOURCE: '1'>
_STRING_OR_ENUM = re.compile(rf"({_STRING})|<\w++\.\w++: ('\w++')>")


def parse_literal(cell: Any) -> Any:
    """The list or object that a cell's text holds, or else the cell itself."""
    if isinstance(cell, str) and cell.startswith(("[", "{", "(")):
        with contextlib.suppress(RecursionError, ValueError):
            return json.loads(cell, object_pairs_hook=unique_keys, strict=False)
        text = _STRING_OR_ENUM.sub(lambda found: found[1] or found[2], cell)
        text = _ITEM_AND_GAP.sub(lambda item: item[1] + ("," if item[2] else ""), text)
        with contextlib.suppress(MemoryError, RecursionError, SyntaxError, TypeError, ValueError):
            return _literal(ast.parse(text, mode="eval").body)
    return cell


def _literal(node: ast.expr | None) -> Any:
    match node:
        case ast.List(items) | ast.Tuple(items) | ast.Set(items):
            return [_literal(item) for item in items]
        case ast.Dict(keys, values):
            return {str(_literal(k)): _literal(v) for k, v in zip(keys, values, strict=True)}
        case ast.Call(args=[first, *_]):  # np.int64(7)
            return _literal(first)
        case ast.Call(keywords=fields):  # Document(page_content='...')
            return {field.arg: _literal(field.value) for field in fields}
        case ast.Name("nan") | None:
            return None
    return ast.literal_eval(node)
