"""Parses a file with tree-sitter, and renames each grammar's nodes into the common tree."""

import importlib
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from pathlib import PurePosixPath

import tree_sitter

from citriage.gate.source.literals import read_leaf, read_string
from citriage.gate.source.tree import Language, Node
from citriage.parsing import TooManyErrors, parse_tree

MAX_BYTES = 2 * 2**20
MAX_DEPTH = 200

_GRAMMARS: tuple[tuple[str, Language, str], ...] = (
    (".py .pyi .pyw", "python", "python:language"),
    (".js .jsx .mjs .cjs", "javascript", "javascript:language"),
    (".ts .mts .cts", "javascript", "typescript:language_typescript"),
    (".tsx", "javascript", "typescript:language_tsx"),
    (".go", "go", "go:language"),
    (".rs", "rust", "rust:language"),
    (".java", "java", "java:language"),
)
_BY_SUFFIX = {suffix: row[1:] for row in _GRAMMARS for suffix in row[0].split()}

KINDS = {
    "name": "identifier type_identifier package_identifier shorthand_property_identifier this self super "
    "shorthand_property_identifier_pattern meta_property",
    "label": "property_identifier private_property_identifier field_identifier",
    "number": "integer float number int_literal float_literal integer_literal decimal_integer_literal "
    "hex_integer_literal binary_integer_literal decimal_floating_point_literal",
    "word": "true false none null nil undefined null_literal boolean_literal",
    "string": "string template_string interpreted_string_literal raw_string_literal string_literal "
    "char_literal rune_literal character_literal regex",
    "template": "concatenated_string",
    "member": "attribute member_expression selector_expression field_expression scoped_identifier "
    "scoped_type_identifier field_access method_reference qualified_type",
    "index": "subscript subscript_expression index_expression array_access",
    "call": "call call_expression new_expression object_creation_expression macro_invocation method_invocation",
    "binary": "binary_operator boolean_operator comparison_operator binary_expression instanceof_expression",
    "unary": "unary_operator not_operator unary_expression negative_literal",
    "assign": "assignment assignment_expression variable_declarator let_declaration const_item static_item "
    "short_var_declaration var_spec const_spec assignment_statement named_expression field_definition "
    "public_field_definition",
    "update": "augmented_assignment augmented_assignment_expression compound_assignment_expr update_expression",
    "pair": "pair keyed_element pair_pattern field_initializer keyword_argument",
    "collection": "list tuple set dictionary array object literal_value array_expression tuple_expression "
    "array_initializer tuple_pattern list_pattern slice_pattern expression_list pattern_list object_pattern "
    "array_pattern field_initializer_list",
    "branch": "if_statement elif_clause if_expression conditional_expression ternary_expression",
    "switch": "match_statement switch_statement expression_switch_statement match_expression switch_expression",
    "case": "case_clause switch_case expression_case match_arm switch_rule switch_block_statement_group",
    "loop": "for_statement for_in_statement enhanced_for_statement for_expression for_in_clause "
    "while_statement while_expression loop_expression do_statement",
    "block": "block statement_block constructor_body",
    "return": "return_statement return_expression yield_statement",
    "raise": "raise_statement throw_statement",
    "catch": "except_clause catch_clause",
    "function": "function_definition lambda function_declaration function_expression arrow_function "
    "generator_function_declaration method_definition method_declaration func_literal function_item "
    "closure_expression lambda_expression constructor_declaration",
    "class": "class_definition class_declaration class impl_item record_declaration enum_declaration",
    "annotation": "decorator attribute_item inner_attribute_item annotation marker_annotation",
    "import": "import_statement import_from_statement import_declaration use_declaration",
    "comment": "comment line_comment block_comment",
    "type": "type type_annotation",
}
_KIND = {grammar_name: kind for kind, names in KINDS.items() for grammar_name in names.split()}
_WRAPPERS = {
    "parenthesized_expression", "expression_statement", "literal_element", "case_pattern", "expression_list",
    "await", "await_expression", "reference_expression", "computed_property_name", "non_null_expression",
    "else_clause", "interpolation", "template_substitution",
}  # fmt: skip
_SPLICED = ("argument_list", "arguments", "statement_list", "token_tree")
_LEAST_PARTS = {"member": 2, "index": 2, "binary": 2, "pair": 2, "assign": 1, "call": 1, "unary": 1}
_JAVA_ESCAPE = re.compile(rb"\\u+00(2[e89]|[4-7][0-9a-f])(?<!5c)", re.IGNORECASE)


class Unreadable(Exception):
    """The file is past a limit."""


@dataclass(frozen=True)
class Source:
    path: str
    language: Language
    root: Node
    comments: list[Node]
    has_errors: bool


def language_of(path: str) -> Language | None:
    known = _BY_SUFFIX.get(PurePosixPath(path).suffix.lower())
    return known[0] if known else None


def parse(path: str, content: bytes) -> Source:
    language, grammar = _BY_SUFFIX[PurePosixPath(path).suffix.lower()]
    if len(content) > MAX_BYTES:
        raise Unreadable(f"is larger than {MAX_BYTES // 2**20} MiB")
    content = re.sub(rb"\r\n?", b"\n", content)
    if language == "java":  # javac reads `\u0065xit` as `exit`
        content = _JAVA_ESCAPE.sub(lambda escape: bytes.fromhex(escape[1].decode()), content)
    parser = tree_sitter.Parser(_grammar(grammar))
    tree = _tree_of(parser, content)
    reader = _Reader(language, parser, memoryview(content))
    root = reader.read(tree, None, 0)
    for node in root.walk():
        for part in node.parts:
            part.parent = node
    return Source(path, language, root, reader.comments, tree.has_error)


def _tree_of(parser: tree_sitter.Parser, content: bytes) -> tree_sitter.Node:
    try:
        return parse_tree(parser, content)
    except TooManyErrors:
        raise Unreadable("has too many syntax errors") from None


@cache
def _grammar(name: str) -> tree_sitter.Language:
    module, function = name.split(":")
    return tree_sitter.Language(getattr(importlib.import_module(f"tree_sitter_{module}"), function)())


def _children(raw: tree_sitter.Node) -> Iterator[tuple[tree_sitter.Node, str | None]]:
    """Each with its role. Asking for a role by index would take quadratic time."""
    cursor = raw.walk()
    more = cursor.goto_first_child()
    while more and (child := cursor.node):
        yield child, cursor.field_name
        more = cursor.goto_next_sibling()


@dataclass
class _Reader:
    language: Language
    parser: tree_sitter.Parser
    content: memoryview
    first_line: int = 1
    comments: list[Node] = field(default_factory=list)

    def read(self, raw: tree_sitter.Node, role: str | None, depth: int) -> Node:
        if depth > MAX_DEPTH:
            raise Unreadable(f"is nested more than {MAX_DEPTH} deep")
        span = self.content[raw.start_byte : raw.end_byte]
        node = Node(_KIND.get(raw.type, raw.type), raw.start_point[0] + self.first_line, span, role=role)
        if node.kind in ("name", "label", "number", "word", "comment"):
            return read_leaf(node)
        if node.kind == "annotation" and self.language == "rust":
            return node
        if node.kind == "token_tree":
            node.parts = self._macro_arguments(node, depth)
            return node
        for child, place in _children(raw):
            if child.is_named:
                self._adopt(node, self.read(child, place, depth + 1))
            elif node.kind in ("binary", "unary", "update", "assign"):
                node.value = f"{node.value} {child.type}" if node.value else child.type
        if raw.type in _WRAPPERS and len(node.parts) == 1:
            node.parts[0].role = role
            return node.parts[0]
        return self._reshaped(node, raw)

    def _adopt(self, node: Node, part: Node) -> None:
        if part.kind == "comment":
            self.comments.append(part)
        elif part.kind in _SPLICED:
            node.parts += part.parts
        elif part.kind not in ("type_arguments", "optional_chain"):
            node.parts.append(part)

    def _macro_arguments(self, tokens: Node, depth: int) -> list[Node]:
        """The grammar leaves what a Rust macro is given as bare tokens. Most often it is expressions."""
        content = b"fn f(){(" + bytes(tokens.span[1:-1]) + b",)}"
        reader = _Reader(self.language, self.parser, memoryview(content), tokens.line, self.comments)
        root = reader.read(_tree_of(self.parser, content), None, depth + 1)
        arguments = next(root.walk("collection"), root)
        return arguments.parts if len(arguments.span) >= len(tokens.span) else root.parts

    def _reshaped(self, node: Node, raw: tree_sitter.Node) -> Node:
        parts = node.parts
        if node.kind == "string":
            return read_string(node)
        if raw.type == "method_invocation" and parts[0].role == "object":
            parts[1].kind = "label"
            parts[:2] = [Node("member", node.line, node.span, parts=parts[:2])]
        elif raw.type == "method_invocation":
            parts[0].role = "function"
        elif node.kind == "member" and parts:
            parts[-1].kind = "label"
        elif raw.type == "keyword_argument":
            parts[0].kind = "label"
        elif raw.type == "conditional_expression" and len(parts) == 3:
            parts[0].role, parts[1].role, parts[2].role = "consequence", "condition", "alternative"
        elif node.kind == "block" and self.language == "rust" and parts:
            node.value = None if node.text[:-1].rstrip().endswith(";") else "has a value"
        elif node.kind == "assign" and node.value in ("+=", "-=", "*=", "/="):
            node.kind = "update"
        if len(parts) < _LEAST_PARTS.get(node.kind, 0):  # a syntax error, or a keyword of the same name
            node.kind = "other"
        return node
