"""Spells the types and signatures of rustdoc's JSON much as Rust does. An unknown form is an error."""

from collections.abc import Callable, Iterable
from typing import Any

Json = Any


def tagged(value: Json) -> tuple[str, Json]:
    """The variant and the contents of an enum."""
    return (value, None) if isinstance(value, str) else next(iter(value.items()))


def listed(parts: Iterable[str], form: str = "{}", joint: str = ", ") -> str:
    text = joint.join(parts)
    return form.format(text) if text else ""


class Syntax:
    def __init__(self, name_of: Callable[[int], str]) -> None:
        self.name_of = name_of

    def path(self, path: Json) -> str:
        name = self.name_of(path["id"])
        return name if name == "_" else name + self.arguments(path["args"])

    def type(self, value: Json) -> str:
        match tagged(value):
            case "resolved_path", path:
                return self.path(path)
            case "generic" | "primitive", name:
                return str(name)
            case "tuple", parts:
                return f"({listed(map(self.type, parts))})"
            case "slice", element:
                return f"[{self.type(element)}]"
            case "array", array:
                return f"[{self.type(array['type'])}; {array['len']}]"
            case "raw_pointer", to:
                return f"*{'mut' if to['is_mutable'] else 'const'} {self.type(to['type'])}"
            case "borrowed_ref", to:
                lifetime = f"{to['lifetime']} " if to["lifetime"] else ""
                return f"&{lifetime}{'mut ' * to['is_mutable']}{self.type(to['type'])}"
            case "impl_trait", bounds:
                return f"impl {self.bounds(bounds)}"
            case "dyn_trait", dynamic:
                traits = sorted(self.path(each["trait"]) for each in dynamic["traits"])
                return "dyn " + " + ".join(filter(None, [*traits, dynamic["lifetime"]]))
            case "function_pointer", function:
                return self.header(function["header"]) + self.signature(function["sig"])
            case "qualified_path", member:
                return f"{self.type(member['self_type'])}::{member['name']}{self.arguments(member['args'])}"
        raise ValueError(value)

    def arguments(self, value: Json) -> str:
        match value and tagged(value):
            case None:
                return ""
            case "angle_bracketed", given:
                parts = [*map(self.argument, given["args"]), *map(self.constraint, given["constraints"])]
                return listed(parts, "<{}>")
            case "parenthesized", given:
                return self.call(given["inputs"], given["output"])
        raise ValueError(value)

    def argument(self, value: Json) -> str:
        match tagged(value):
            case "type", inner:
                return self.type(inner)
            case "lifetime" | "param", name:
                return str(name)
            case "const" | "constant", constant:
                return str(constant["expr"])
        raise ValueError(value)

    def constraint(self, value: Json) -> str:
        kind, inner = tagged(value["binding"])
        rest = f" = {self.argument(inner)}" if kind == "equality" else f": {self.bounds(inner)}"
        return f"{value['name']}{rest}"

    def bound(self, value: Json) -> str:
        match tagged(value):
            case "trait_bound", bound:
                return ("?" if bound["modifier"] == "maybe" else "") + self.path(bound["trait"])
            case "outlives", lifetime:
                return str(lifetime)
            case "use", captured:
                return f"use<{listed(map(self.argument, captured))}>"
        raise ValueError(value)

    def bounds(self, values: Iterable[Json]) -> str:
        return " + ".join(sorted(map(self.bound, values)))

    def generics(self, value: Json) -> tuple[str, str]:
        """The parameters, and every bound as a `where` clause, since moving one there changes nothing."""
        names, clauses = [], []
        for parameter in value["params"]:
            name, (kind, inner) = parameter["name"], tagged(parameter["kind"])
            if kind == "lifetime":
                names.append(name)
                clauses += [f"{name}: {other}" for other in inner["outlives"]]
            elif kind == "const":
                names.append(f"const {name}: {self.type(inner['type'])}")
            elif not inner["is_synthetic"]:
                names.append(name + (f" = {self.type(inner['default'])}" if inner["default"] else ""))
                clauses += [f"{name}: {self.bound(bound)}" for bound in inner["bounds"]]
        for kind, inner in map(tagged, value["where_predicates"]):
            if kind == "lifetime_predicate":
                clauses += [f"{inner['lifetime']}: {other}" for other in inner["outlives"]]
            else:
                clauses += [f"{self.type(inner['type'])}: {self.bound(bound)}" for bound in inner["bounds"]]
        return listed(names, "<{}>"), listed(sorted(set(clauses)), " where {}")

    def call(self, inputs: Iterable[Json], output: Json) -> str:
        return f"({listed(map(self.type, inputs))})" + (f" -> {self.type(output)}" if output else "")

    def signature(self, value: Json) -> str:
        receiver = "self: " * any(name == "self" for name, _ in value["inputs"])
        return "(" + receiver + self.call((kind for _, kind in value["inputs"]), value["output"])[1:]

    def header(self, value: Json) -> str:
        abi, _ = tagged(value["abi"])
        marks = [mark for mark in ("async", "unsafe") if value[f"is_{mark}"]]
        return " ".join([*marks, "fn" if abi == "Rust" else f"extern {abi} fn"])

    def function(self, value: Json) -> str:
        parameters, clauses = self.generics(value["generics"])
        return self.header(value["header"]) + parameters + self.signature(value["sig"]) + clauses
