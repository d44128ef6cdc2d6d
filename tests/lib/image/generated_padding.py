#!/usr/bin/env python3
"""Usage: generated_padding.py LIBFERRY COMPILER c|c++|cu [SEEDS]

Generates structs, saves an object of each that is all ones, and compares the bytes that were cleared with the truth.
The truth comes from the generator, which lists each field to the program. No byte of a field may be cleared, and all
other bytes must be, except where docs/library/images.md says that this compiler keeps them."""

import random
import re
import shutil
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

HERE = Path(__file__).resolve().parent
TYPES = 40
SCALARS = ["char", "char", "unsigned char", "bool", "short", "int", "size_t", "long long", "float", "double", "void *",
           "char *", "long double", "tiny_enum", "wide_enum", "function", "wchar_t", "huge_int", "complex_float",
           "float_vector", "short_vector", "volatile int", "float *__restrict"]  # fmt: skip
# As a system header, the types may use extensions, while a warning about a description is still an error.
PRELUDE = """#pragma GCC system_header
typedef enum __attribute__((packed)) { TINY = 255 } tiny_enum;
typedef enum { WIDE = 1L << 40 } wide_enum;
typedef void (*function)(void);
typedef __int128 huge_int;
typedef _Complex float complex_float;
typedef float float_vector __attribute__((vector_size(16)));
typedef short short_vector __attribute__((vector_size(8)));
#ifdef __cplusplus
enum class scoped_enum : short {};
class with_private { int hidden; public: int shown; };
typedef void (with_private::*method)();
struct with_vtable { virtual void call() {} long value; };
struct with_virtual_base : virtual with_private { long value; };
struct with_reference { const int &reference; };
struct with_operator { int before; with_private inner; with_private *operator&() { return &inner; } };
#endif"""
# These classes have no padding. A type that holds one of the odd ones may keep all of its own.
CXX_SCALARS = ["scoped_enum", "with_private", "method"]
ODD_CLASSES = ["with_vtable", "with_virtual_base", "with_reference", "with_operator"]
BIT_FIELDS = {"unsigned": 32, "int": 32, "unsigned char": 8, "bool": 1, "unsigned long": 64, "tiny_enum": 8}


@dataclass
class Member:
    name: str  # empty for an anonymous struct or union, and for an unnamed bit-field
    type: "str | Record"
    counts: tuple = ()  # None stands for the count of a flexible array
    width: "int | None" = None


@dataclass
class Record:
    keyword: str
    name: str
    members: list = field(default_factory=list)
    attribute: str = ""
    base: "Record | None" = None
    has_constructor: bool = False
    weight: int = 0  # the number of scalars, roughly


class Generator:
    def __init__(self, seed, language):
        self.random, self.is_cxx, self.records, self.names = random.Random(seed), language != "c", [], 0

    def chance(self, probability):
        return self.random.random() < probability

    def name(self):
        self.names += 1
        return f"m{self.names}"

    def earlier(self, is_plain):
        """A union, an anonymous struct and a packed struct take no class with a constructor or a base."""
        fitting = [r for r in self.records if r.weight < 30 and not (is_plain and is_class(r))]
        return self.random.choice(fitting) if fitting else "int"

    def member(self, depth, is_plain):
        if self.chance(0.2):
            kind, bits = self.random.choice(list(BIT_FIELDS.items()))
            if self.chance(0.2):
                return Member("", kind, width=self.random.randint(0, bits))
            return Member(self.name(), kind, width=self.random.randint(1, bits))
        if depth < 2 and self.chance(0.1):
            return Member("", self.record("", depth + 1))
        counts = self.random.choice([(), (), (), (), (1,), (3,), (2, 2)])
        if self.is_cxx and self.chance(0.15):
            return Member(self.name(), self.random.choice(CXX_SCALARS + ([] if is_plain else ODD_CLASSES)), counts)
        return Member(self.name(), self.earlier(is_plain) if self.chance(0.25) else self.random.choice(SCALARS), counts)

    def record(self, name, depth=0):
        record = Record("union" if self.chance(0.2 + 0.2 * depth) else "struct", name)
        if name:
            record.attribute = self.random.choice(["", "", "", "", "", "", "packed", "aligned(32)"])
        is_plain = not name or record.keyword == "union" or record.attribute == "packed"
        if self.is_cxx and not is_plain:
            base = self.earlier(False)
            if self.chance(0.25) and isinstance(base, Record) and base.keyword == "struct":
                record.base = base
            record.has_constructor = self.chance(0.15)
        record.members = [self.member(depth, is_plain) for _ in range(self.random.randint(1, 5))]
        if not any(member.name for member in record.members):
            record.members.append(Member(self.name(), "char"))
        record.weight = sum(1 for _ in parts(record, "", lambda *_: False))
        return record

    def generate(self):
        """Returns the types to test. Those with a flexible array are no part of another."""
        tested = []
        for i in range(TYPES):
            record = self.record(f"T{i}")
            tested.append(record)
            if record.keyword == "struct" and self.chance(0.1):
                record.members.append(Member(self.name(), self.random.choice(["char", "short"]), (None,)))
            else:
                self.records.append(record)
        return tested


def inner_records(record):
    yield record
    for inner in [record.base, *(member.type for member in record.members)]:
        if isinstance(inner, Record):
            yield from inner_records(inner)


def has(record, test):
    return any(test(member) for inner in inner_records(record) for member in inner.members)


def is_odd(record):
    return has(record, lambda member: member.type in ODD_CLASSES)


def is_class(record):
    return is_odd(record) or any(inner.base or inner.has_constructor for inner in inner_records(record))


def is_flexible(record):
    return record.members[-1].counts == (None,)


def body(record):
    lines = [f"{record.name}(int);"] if record.has_constructor else []
    for member in record.members:
        kind = member.type
        if isinstance(kind, Record):
            kind = kind.name or f"{kind.keyword} {body(kind)}"
        counts = "".join(f"[{count or ''}]" for count in member.counts)
        lines.append(f"{kind} {member.name}{counts}{'' if member.width is None else f' : {member.width}'};")
    return "{ " + " ".join(lines) + " }"


def definition(record):
    attribute = f"__attribute__(({record.attribute}))" if record.attribute else ""
    base = f": {record.base.name}" if record.base else ""
    return f"typedef {record.keyword} {attribute} {record.name} {base} {body(record)} {record.name};"


def parts(record, path, is_opaque):
    """Yields a statement that marks each field. Fields for which `is_opaque` holds are marked with their padding."""
    if record.base:
        yield from parts(record.base, path, is_opaque)
    for member in record.members:
        places = [f"{path}.{member.name}" if member.name else path]
        if member.counts == (None,) or (member.width is not None and not member.name):
            continue
        if is_opaque(member) and member.width is None:
            # An anonymous member has no address or size to ask for, so it stands for all of the struct around it.
            yield f"WHOLE({places[0]});"
            continue
        for count in member.counts:
            places = [f"{place}[{i}]" for place in places for i in range(count)]
        for place in places:
            if isinstance(member.type, Record):
                yield from parts(member.type, place, is_opaque)
            elif member.width:
                yield f"BITS({place}, {member.type});"
            else:
                yield f"{'REAL' if member.type == 'long double' else 'WHOLE'}({place});"


def kept_by(compiler, language):
    """Returns a test for members whose own padding may stay, and one for types in which all may."""

    def is_set_whole(member):
        if member.counts or not isinstance(member.type, Record):
            return bool(member.counts)
        may_be_mostly_padding = any(inner.attribute == "aligned(32)" for inner in inner_records(member.type))
        return member.type.keyword == "union" or may_be_mostly_padding

    def is_unreadable(member):
        return member.type == ("float *__restrict" if member.counts else "short_vector")

    macros = subprocess.run([compiler, "-dM", "-E", "-xc", "/dev/null"], capture_output=True, text=True, check=True)
    clang = re.search(r"__clang_major__ (\d+)", macros.stdout)
    if not clang or (int(clang[1]) >= 15 and language == "c++"):
        return (lambda member: False), (lambda record: False)
    if int(clang[1]) >= 15 and language == "c":
        return (lambda member: bool(member.counts)), (lambda record: has(record, is_unreadable))
    if language == "c":
        return (lambda m: bool(m.counts) or isinstance(m.type, Record)), (lambda record: record.keyword == "union")
    return is_set_whole, (lambda record: record.keyword == "union" or is_class(record) or is_flexible(record))


def program(records, is_opaque, is_kept):
    lines = ['#include "generated_padding.h"', '#include "types.h"']
    for record in records:
        name = record.name
        used = " ".join(parts(record, "(*object)", lambda member: False))
        excused = "WHOLE(*object);" if is_kept(record) or is_odd(record) else " ".join(parts(record, "(*object)", is_opaque))
        if is_flexible(record):
            excused += f" REST({record.members[-1].name});"
        lines += [f"MARKER(used_{name}, {name}) {{ {used} }}", f"MARKER(excused_{name}, {name}) {{ {excused} }}"]
        lines.append(f"FERRY_MOVES_AS_BYTES({name});")
        lines.append(f"{'AS_ELEMENT' if int(name[1:]) % 2 else 'AS_OBJECT'}({name})")
    checks = " ".join(f"CHECK({record.name});" for record in records)
    return "\n".join([*lines, f"int main(void) {{ {checks} return verdict(); }}", ""])


def main():
    library, compiler, language = sys.argv[1:4]
    if not shutil.which(compiler):
        print(f"skipped: no {compiler}")
        return 77
    warnings = ["-Wall", "-Wextra", "-Wpedantic", "-Werror"]
    command = [compiler, "-x", language, "-std=c11" if language == "c" else "-std=c++17", *warnings]
    if language == "cu":
        command = ["nvcc", "-ccbin", compiler, "-x", "cu"]
    for seed in range(int(sys.argv[4]) if len(sys.argv) > 4 else 2):
        records = Generator(seed, language).generate()
        with tempfile.TemporaryDirectory() as folder:
            source, built = Path(folder, "structs.c"), Path(folder, "structs")
            Path(folder, "types.h").write_text("\n".join([PRELUDE, *map(definition, records), ""]))
            source.write_text(program(records, *kept_by(compiler, language)))
            paths = [f"-I{HERE}", f"-I{HERE.parents[2] / 'include'}", f"-L{Path(library).parent}"]
            subprocess.run([*command, f"-O{seed % 2 * 2}", *paths, source, "-lferry", "-o", built], check=True)
            result = subprocess.run([built], env={"LD_LIBRARY_PATH": str(Path(library).parent)}, check=False)
        if result.returncode:
            print(f"seed {seed} failed ({result.returncode}) with these types:", *map(definition, records), sep="\n")
            return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
