"""Lists the public API of the published crates, given `cargo metadata` on standard input and rustdoc's JSON.

A line is a public path and one fact. Most are offers, which a later version must keep. Those that say
`demands` are what a user's code must spell out, which a later version must not add to: a trait's required
items, and the fields or variants of an exhaustive type. A type that users cannot name is spelled `_`.
"""

from __future__ import annotations

import json
import sys
from collections.abc import Iterator
from pathlib import Path

from rust_syntax import Json, Syntax, listed, tagged

STANDARD = {"alloc", "core", "std"}
UNSTABLE_TRAITS = {"Freeze", "StructuralPartialEq", "TrivialClone", "UnsafeUnpin"}


class Crate:
    def __init__(self, document: Json, crates: dict[str, Crate]) -> None:
        self.crates, self.syntax = crates, Syntax(self.name_of)
        self.items = {int(number): item for number, item in document["index"].items()}
        self.origins = {int(number): entry for number, entry in document["paths"].items()}
        self.by_origin = {(entry["kind"], *entry["path"]): number for number, entry in self.origins.items()}
        self.root = self.items[document["root"]]
        self.public: set[int] = set()

    def resolve(self, number: int) -> tuple[Crate, Json] | None:
        """The item, and the published crate that defines it."""
        origin = self.origins.get(number)
        if number in self.items and self.items[number]["crate_id"] == 0:
            return self, self.items[number]
        if origin is None or (owner := self.crates.get(origin["path"][0])) is None:
            return None
        item = owner.items.get(owner.by_origin.get((origin["kind"], *origin["path"]), -1))
        return (owner, item) if item else None

    def name_of(self, number: int) -> str:
        """Without the module, so that moving an item changes nothing."""
        if number not in self.origins:
            return "_"
        crate, *_, name = self.origins[number]["path"]
        if crate not in self.crates:
            return str(name) if crate in STANDARD else f"{crate}::{name}"
        found = self.resolve(number)
        return str(name) if found and found[1]["id"] in found[0].public else "_"

    def exports(self, module: Json, prefix: str) -> Iterator[tuple[str, Crate, Json]]:
        """Each path under a module, with its item. A foreign item or a whole crate has only its origin."""
        for item in self.known(module["inner"]["module"]["items"]):
            path, owner = f"{prefix}::{item['name']}", self
            if (use := item["inner"].get("use")) is not None:
                path, found = (
                    prefix if use["is_glob"] else f"{prefix}::{use['name']}",
                    self.resolve(use["id"]),
                )
                if not found or (found[1] is found[0].root and not use["is_glob"]):
                    origin = self.origins[use["id"]]["path"]
                    yield (
                        path,
                        self,
                        {"id": -1, "inner": {"foreign": listed(origin[:1] + origin[1:][-1:], joint="::")}},
                    )
                    continue
                owner, item = found
            yield path, owner, item
            if "module" in item["inner"]:
                yield from owner.exports(item, path)

    def known(self, numbers: list[int | None]) -> list[Json]:
        """Those that are neither private nor hidden."""
        return [self.items[number] for number in numbers if number in self.items]

    def facts(self, path: str, item: Json) -> Iterator[str]:
        syntax = self.syntax
        match tagged(item["inner"]):
            case "module" | "macro" as kind, _:
                yield f"{path} {kind}"
            case "foreign", origin:
                yield f"{path} is {origin}"
            case "function", function:
                yield f"{path} {syntax.function(function)}"
                if function["header"]["is_const"]:
                    yield f"{path} is const"
            case "constant", constant:
                yield f"{path} const {syntax.type(constant['type'])} = {constant['const']['value'] or '..'}"
            case "static" | "assoc_const" as kind, constant:
                yield f"{path} {kind} {syntax.type(constant['type'])}"
            case "struct_field", field:
                yield f"{path} field {syntax.type(field)}"
            case "type_alias" | "assoc_type", alias:
                parameters, clauses = syntax.generics(alias["generics"])
                meaning = f" = {syntax.type(alias['type'])}" if alias["type"] else ""
                yield f"{path} type{parameters}{meaning}{clauses}"
                yield from (f"{path} is {syntax.bound(bound)}" for bound in alias.get("bounds", []))
            case "struct" | "enum" as kind, inner:
                yield f"{path} {kind}{''.join(syntax.generics(inner['generics']))}"
                yield from self.parts(path, item, inner.get("kind", {"enum": inner}))
                yield from self.implementations(path, inner["impls"])
            case "variant", variant:
                number = variant["discriminant"]
                yield f"{path} variant" + (f" = {number['value']}" if number else "")
                yield from self.parts(path, item, variant["kind"])
            case "trait", trait:
                yield from self.trait(path, trait)
            case kind, _:
                raise ValueError(f"{path} is a {kind}, which this listing does not know")

    def parts(self, path: str, item: Json, shape: Json) -> Iterator[str]:
        """The fields or the variants."""
        kind, inner = tagged(shape)
        if isinstance(inner, dict):
            parts = self.known(inner["variants" if kind == "enum" else "fields"])
            has_more = inner.get("has_stripped_fields") or inner.get("has_stripped_variants")
        else:
            parts, has_more = self.known(inner or []), None in (inner or [])
        for part in parts:
            yield from self.facts(f"{path}::{part['name']}", part)
        if not has_more and "non_exhaustive" not in item["attrs"]:
            yield f"{path} is exhaustive ({kind})"
            yield from (f"{path} demands {part['name']}" for part in parts)
        for name, layout in map(tagged, item["attrs"]):
            if name == "repr":
                yield f"{path} repr {layout['kind']} {layout['int'] or ''}".rstrip()

    def implementations(self, path: str, numbers: list[int | None]) -> Iterator[str]:
        for block in (item["inner"]["impl"] for item in self.known(numbers)):
            trait = block["trait"] and self.syntax.path(block["trait"])
            target = self.syntax.type(block["for"])
            if (
                block["blanket_impl"]
                or block["is_negative"]
                or "_" in (trait, target)
                or trait in UNSTABLE_TRAITS
            ):
                continue
            parameters, clauses = self.syntax.generics(block["generics"])
            head = f"impl{parameters} {f'{trait} for ' if trait else ''}{target}{clauses}"
            if trait:
                yield f"{path} {head}"
            # A block without parameters says nothing that the path does not.
            place = f" in {head}" if trait or "<" in head else ""
            for member in self.known(block["items"]):
                if not trait or "assoc_type" in member["inner"]:
                    yield from (fact + place for fact in self.facts(f"{path}::{member['name']}", member))

    def is_sealed(self, bounds: list[Json]) -> bool:
        """Whether one of these supertraits, or of theirs, is out of a user's reach."""
        for number in (bound["trait_bound"]["trait"]["id"] for bound in bounds if "trait_bound" in bound):
            found = self.resolve(number)
            if self.name_of(number) == "_" or (
                found and found[0].is_sealed(found[1]["inner"]["trait"]["bounds"])
            ):
                return True
        return False

    def trait(self, path: str, trait: Json) -> Iterator[str]:
        members, is_open = self.known(trait["items"]), not self.is_sealed(trait["bounds"])
        supertraits = [name for name in map(self.syntax.bound, trait["bounds"]) if name != "_"]
        generics = "".join(self.syntax.generics(trait["generics"]))
        yield f"{path} {'unsafe ' * trait['is_unsafe']}trait{generics}"
        yield from (f"{path} is {name}" for name in supertraits)
        if trait["is_dyn_compatible"]:
            yield f"{path} is dyn-compatible"
        for member in members:
            yield from self.facts(f"{path}::{member['name']}", member)
        yield from self.implementations(path, trait["implementations"])
        if is_open:
            yield f"{path} is open to implementations"
            required = [member["name"] for member in members if not has_default(member)]
            yield from (f"{path} demands {name}" for name in supertraits + required)


def has_default(member: Json) -> bool:
    kind, inner = tagged(member["inner"])
    return bool(inner[{"function": "has_body", "assoc_const": "value", "assoc_type": "type"}[kind]])


def main() -> None:
    metadata, lines = json.load(sys.stdin), set[str]()
    crates: dict[str, Crate] = {}
    for package in (package for package in metadata["packages"] if package["publish"] != []):
        for name in (target["name"] for target in package["targets"] if "lib" in target["kind"]):
            document = Path(metadata["target_directory"], "doc", f"{name}.json").read_text()
            crates[name] = Crate(json.loads(document), crates)
            lines |= {f"{name} has the feature {feature}" for feature in package["features"]}
    exports = [export for name, crate in crates.items() for export in crate.exports(crate.root, name)]
    for _, owner, item in exports:
        owner.public.add(item["id"])
    for path, owner, item in exports:
        lines.update(owner.facts(path, item))
    print(*sorted(lines), sep="\n")


if __name__ == "__main__":
    main()
