"""Prints a C program that builds only if the current <devmath.h> and library keep all of a release's header.

Usage: header_check.py RELEASED_HEADER
"""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

STRUCT = re.compile(r"typedef struct (\w+) \{(.*?)\} \1;", re.DOTALL)


def holds(condition: str, what: str) -> str:
    return f'_Static_assert({condition}, "{what} differs from the release");'


def same_type(left: str, right: str) -> str:
    # Through pointers, since the builtin ignores a qualifier at the top.
    return f"__builtin_types_compatible_p(__typeof__({left}) *, __typeof__({right}) *)"


def constants(header: str) -> Iterator[str]:
    for name, value in re.findall(r"^#define (\w+) +(\S.*)$", header, re.MULTILINE):
        is_same = f"({name}) == ({value}) && {same_type(name, value)}"
        yield holds(f"({name}) >= 0" if name.startswith("DEVMATH_VERSION_") else is_same, name)


def structs(header: str) -> Iterator[str]:
    for name, body in STRUCT.findall(header):
        old = f"struct released_{name}"
        yield f"{old} {{{body}}};"
        yield holds(f"sizeof({name}) == sizeof({old}) && _Alignof({name}) == _Alignof({old})", name)
        for field in re.findall(r"(\w+)(?:\[\d+\])?;", body):
            # Later versions may put new fields in its place.
            if field != "reserved":
                place = f"offsetof({name}, {field}) == offsetof({old}, {field})"
                kind = same_type(f"(({name} *)0)->{field}", f"(({old} *)0)->{field}")
                yield holds(f"{place} && {kind}", f"{name}.{field}")


def declarations(header: str) -> Iterator[str]:
    """C allows a function or a typedef to be declared again, but only with the type that it has."""
    for text in re.sub(r"^#.*", "", STRUCT.sub("", header), flags=re.MULTILINE).split(";")[:-1]:
        # The name comes before the parameters, or else last.
        name = re.findall(r"\w+", re.sub(r"\([^*][^()]*\)$", "", text))[-1]
        # A use comes first, so that a name that has gone is an error. That of a function needs its symbol.
        if text.strip().startswith("typedef"):
            yield f"{name} *uses_{name};"
        else:
            yield f"__typeof__({name}) *uses_{name} = {name};"
        yield " ".join(text.split()) + ";"


def main() -> None:
    header = re.sub(r"/\*.*?\*/", "", Path(sys.argv[1]).read_text(), flags=re.DOTALL)
    header = re.sub(r"#ifdef __cplusplus.*?#(else|endif)", "", header, flags=re.DOTALL)
    print("#include <devmath.h>", "#include <stddef.h>", sep="\n")
    print(*constants(header), *structs(header), *declarations(header), sep="\n")
    print("int main(void) { return 0; }")


if __name__ == "__main__":
    main()
