"""A helper's text as it stands in the user's file: without annotations, and with that file's names."""

from collections.abc import Mapping
from functools import cache

import libcst as cst


class _Adapter(cst.CSTTransformer):
    def __init__(self, renames: Mapping[str, str], quote: str) -> None:
        self.renames, self.quote = renames, quote

    def leave_Name(self, original_node: cst.Name, updated_node: cst.Name) -> cst.BaseExpression:
        new = self.renames.get(updated_node.value)
        return cst.parse_expression(new) if new else updated_node

    def leave_Attribute(self, original_node: cst.Attribute, updated_node: cst.Attribute) -> cst.Attribute:
        return updated_node.with_changes(attr=original_node.attr)

    def leave_Arg(self, original_node: cst.Arg, updated_node: cst.Arg) -> cst.Arg:
        return updated_node.with_changes(keyword=original_node.keyword)

    def leave_Param(self, original_node: cst.Param, updated_node: cst.Param) -> cst.Param:
        return updated_node.with_changes(annotation=None, equal=_TIGHT if updated_node.default else updated_node.equal)

    def leave_FunctionDef(self, original_node: cst.FunctionDef, updated_node: cst.FunctionDef) -> cst.FunctionDef:
        return updated_node.with_changes(returns=None)

    def leave_ClassDef(self, original_node: cst.ClassDef, updated_node: cst.ClassDef) -> cst.ClassDef:
        if not isinstance(updated_node.body, cst.IndentedBlock):
            return updated_node
        members = zip(original_node.body.body, updated_node.body.body, strict=True)
        # A method may share the name of a renamed global.
        body = [new.with_changes(name=old.name) if isinstance(old, cst.FunctionDef) else new for old, new in members]
        return updated_node.with_changes(body=updated_node.body.with_changes(body=body))

    def leave_AnnAssign(self, original_node: cst.AnnAssign, updated_node: cst.AnnAssign) -> cst.BaseSmallStatement:
        value = updated_node.value
        return cst.Assign([cst.AssignTarget(updated_node.target)], value) if value else cst.Pass()

    def leave_TrailingWhitespace(
        self, original_node: cst.TrailingWhitespace, updated_node: cst.TrailingWhitespace
    ) -> cst.TrailingWhitespace:
        is_for_mypy = updated_node.comment and updated_node.comment.value.startswith("# type:")
        return cst.TrailingWhitespace() if is_for_mypy else updated_node

    def leave_SimpleString(self, original_node: cst.SimpleString, updated_node: cst.SimpleString) -> cst.SimpleString:
        if updated_node.quote != '"' or self.quote in updated_node.raw_value:
            return updated_node
        return updated_node.with_changes(value=f"{updated_node.prefix}{self.quote}{updated_node.raw_value}{self.quote}")


_TIGHT = cst.AssignEqual(cst.SimpleWhitespace(""), cst.SimpleWhitespace(""))


@cache
def adapt(text: str, renames: tuple[tuple[str, str], ...], quote: str) -> str:
    return cst.parse_module(text).visit(_Adapter(dict(renames), quote)).code
