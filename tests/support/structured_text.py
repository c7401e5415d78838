"""Runs a function block: tree-sitter parses it, and its tree becomes C.

It is stricter than a PLC. Only the standard's own functions exist, no type is converted unasked,
names ignore case, constants cannot be written, and an index out of bounds is an error.
"""

import ctypes
import re
import subprocess

import tree_sitter
import tree_sitter_iec61131_3_st

TYPES = {
    "BOOL": ("_Bool", ctypes.c_bool),
    "USINT": ("unsigned char", ctypes.c_uint8),
    "UINT": ("unsigned short", ctypes.c_uint16),
    "WORD": ("unsigned short", ctypes.c_uint16),
    "UDINT": ("unsigned", ctypes.c_uint32),
    "DINT": ("int", ctypes.c_int32),
    "REAL": ("float", ctypes.c_float),
    "LREAL": ("double", ctypes.c_double),
}
REALS, WHOLES = {"REAL", "LREAL"}, {"USINT", "UINT", "UDINT", "DINT"}
MATHS = {"ABS": "fabsf", "SQRT": "sqrtf", "EXP": "expf", "LN": "logf", "SIN": "sinf", "COS": "cosf"}
OPERATORS = {"=": "==", "<>": "!=", "AND": "&", "OR": "|", "MOD": "%"}
IDENTIFIER = re.compile(r"[a-z](_?[a-z0-9])*")
PRELUDE = """#include <math.h>
int errors;
static int checked(int index, int last) {
  return index >= 0 && index <= last ? index : (++errors, 0);
}
static int rounded(float x) { return fabsf(x) < 2e9f ? (int)rintf(x) : (++errors, 0); }
static int least(int a, int b) { return a < b ? a : b; }
"""


def text(node):
    return node.text.decode()


def parts(node):
    return [child for child in node.named_children if child.type != "comment"]


class Translator:
    def __init__(self, source):
        language = tree_sitter.Language(tree_sitter_iec61131_3_st.language())
        root = tree_sitter.Parser(language).parse(source.encode()).root_node
        assert not root.has_error
        (block,) = parts(root)
        assert block.type == "function_block_declaration"
        self.name = text(block.child_by_field_name("name"))
        self.variables, self.strings, self.sections, self.initial = {}, {}, {}, []
        for section in parts(block):
            for declaration in parts(section) if section.type.startswith("var_") else []:
                if declaration.type == "variable_declaration":
                    self.declare(declaration, text(section).splitlines()[0])
        self.body = self.statements(block, "body")

    def declare(self, node, section):
        name, kind = (
            text(node.child_by_field_name("names")).lower(),
            node.child_by_field_name("type"),
        )
        assert IDENTIFIER.fullmatch(name) and len(name) <= 32 and name not in self.sections, name
        self.sections[name] = section
        values = [it for it in node.children_by_field_name("initial_value") if it.is_named]
        if text(kind) == "STRING":
            self.strings[name] = text(values[0])[1:-1]
            return
        size = None
        if kind.type == "array_type":
            low, high = map(text, parts(kind.child_by_field_name("range")))
            kind, size = kind.child_by_field_name("element_type"), int(high) + 1
            assert low == "0" and len(values) in (0, size)
        self.variables[name] = text(kind), size
        if text(kind) in WHOLES:
            assert all(TYPES[text(kind)][1](int(text(it))).value == int(text(it)) for it in values)
        codes = [
            text(it) if text(kind) == "LREAL" else self.of_type(it, text(kind)) for it in values
        ]
        self.initial.append("{" + ",".join(codes or "0") + "}")

    def of_type(self, node, wanted):
        code, kind = self.expression(node)
        assert kind == wanted or (node.type == "integer_literal" and wanted in WHOLES), text(node)
        return code

    def expression(self, node):
        """Returns its code and its type."""
        children = parts(node)
        match node.type:
            case "real_literal":
                assert re.fullmatch(r"-?\d+\.\d+(E[+-]?\d+)?", text(node))
                assert abs(float(text(node))) <= 3.4028234663852886e38
                return f"({text(node)}f)", "REAL"
            case "integer_literal":
                return f"({int(text(node))})", "DINT"
            case "boolean_literal":
                return str(int(text(node) == "TRUE")), "BOOL"
            case "identifier":
                kind, size = self.variables[text(node).lower()]
                assert size is None
                return f"block->{text(node).lower()}_", kind
            case "index_expression":
                kind, size = self.variables[text(children[0]).lower()]
                index = self.of_type(children[1], "DINT")
                return f"block->{text(children[0]).lower()}_[checked({index}, {size - 1})]", kind
            case "parenthesized_expression":
                return self.expression(children[0])
            case "unary_expression":
                sign, kind = {"NOT": ("!", "BOOL"), "-": ("-", "REAL")}[text(node.children[0])]
                return f"({sign}{self.of_type(children[0], kind)})", kind
            case "binary_expression":
                return self.binary(children[0], text(node.children[1]), children[1])
            case "call_expression":
                return self.call(text(children[0]), parts(children[1]))
        raise AssertionError(f"{node.type}: {text(node)}")

    def binary(self, left, operator, right):
        code, kind = self.expression(left)
        allowed = {"AND": {"BOOL"}, "OR": {"BOOL"}, "MOD": {"DINT"}}.get(operator, REALS | {"DINT"})
        assert kind in allowed, text(left)
        code = f"({code} {OPERATORS.get(operator, operator)} {self.of_type(right, kind)})"
        return code, "BOOL" if operator in ("=", "<>", "<", "<=", ">", ">=") else kind

    def call(self, function, arguments):
        if function == "SEL":
            condition, otherwise, then = map(self.of_type, arguments, ["BOOL", "REAL", "REAL"])
            return f"({condition} ? {then} : {otherwise})", "REAL"
        if function == "MIN":
            return f"least({', '.join(self.of_type(it, 'DINT') for it in arguments)})", "DINT"
        (argument,) = arguments
        if function in MATHS:
            return f"{MATHS[function]}({self.of_type(argument, 'REAL')})", "REAL"
        source, target = function.split("_TO_")
        cast = "rounded" if source in REALS and target in WHOLES else f"({TYPES[target][0]})"
        return f"({cast}({self.of_type(argument, source)}))", target

    def statements(self, node, field):
        return "".join(self.statement(it) for it in node.children_by_field_name(field))

    def statement(self, node):
        field = node.child_by_field_name
        match node.type:
            case "empty_statement" | "comment":
                return ""
            case "assignment_statement":
                name = text(field("left")).split("[")[0].lower()
                assert self.sections[name] in ("VAR", "VAR_OUTPUT"), name
                target, kind = self.expression(field("left"))
                return f"{target} = {self.of_type(field('right'), kind)};\n"
            case "for_statement":
                i, start, end = (
                    self.of_type(field(it), "DINT") for it in ("control", "start", "end")
                )
                body = self.statements(node, "body")
                return f"for ({i} = {start}; {i} <= {end}; ++{i}) {{\n{body}}}\n"
            case "while_statement":
                condition = self.of_type(field("condition"), "BOOL")
                return f"while ({condition}) {{\n{self.statements(node, 'body')}}}\n"
            case "if_statement":
                assert all(it.type != "elsif_clause" for it in parts(node))
                condition = self.of_type(field("condition"), "BOOL")
                others = [
                    self.statements(it, "body") for it in parts(node) if it.type == "else_clause"
                ]
                then = self.statements(node, "consequence")
                return f"if ({condition}) {{\n{then}}} else {{\n{''.join(others)}}}\n"
        raise AssertionError(f"{node.type}: {text(node)}")

    def c_source(self):
        members = "".join(
            f"{TYPES[kind][0]} {name}_{f'[{size}]' if size else ''};\n"
            for name, (kind, size) in self.variables.items()
        )
        return (
            f"{PRELUDE}struct block {{\n{members}}} instance = {{{','.join(self.initial)}}};\n"
            f"void call(void) {{\nstruct block *const block = &instance;\n{self.body}}}\n"
        )


class FunctionBlock:
    """One instance. `values` has each variable, under its name in small letters."""

    def __init__(self, file, flags=()):
        self.parsed = Translator(file.read_text())
        stem = f"{file}{''.join(flags)}"
        command = ["cc", "-w", *flags, "-shared", "-fPIC", "-xc", "-", "-lm", "-o", f"{stem}.so"]
        subprocess.run(command, input=self.parsed.c_source(), text=True, check=True)
        self.library = ctypes.CDLL(f"{stem}.so")
        fields = [
            (name, TYPES[kind][1] * size if size else TYPES[kind][1])
            for name, (kind, size) in self.parsed.variables.items()
        ]
        layout = type("Values", (ctypes.Structure,), {"_fields_": fields})
        self.values = layout.in_dll(self.library, "instance")

    def names(self, prefix):
        return [name for name in self.parsed.variables if name.startswith(prefix)]

    def __call__(self, **inputs):
        for name, value in inputs.items():
            assert self.parsed.sections[name] == "VAR_INPUT"
            setattr(self.values, name, value)
        self.library.call()
        assert ctypes.c_int.in_dll(self.library, "errors").value == 0
        return self.values
