"""Puts the shell scripts in templates/ together, and declares their calls for C++: `bundle.py TEMPLATES OUTPUT`.

A script's opening comment declares what it needs and what it answers:

    # Requires: lib/store backend/queue
    # Inputs: token cells:list rebuild:flag seconds:number
    # Arguments: scope
    # Sections: id? notices missing:list log:map

`backend/NAME` is the script of that name in each backend's folder. An input or argument NAME is the variable in_NAME,
and an argument is a plain word that may go on a command line. A `?` makes a section optional in C++, and a map holds
the sections that are headed `NAME KEY`. A script must use exactly what it declares. One that loads others
as it runs names them after `Sources:`.
"""

import re
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

CPP_TYPES = {"text": "std::string", "list": "Strings", "flag": "bool", "number": "std::int64_t",
             "map": "std::map<std::string, std::string>"}
COMMON = "protocol/common"
JOB = "job/main"


class ScriptError(Exception):
    """A fault in a script, which fails the build."""


@dataclass(frozen=True)
class Field:
    name: str
    kind: str
    is_optional: bool

    @staticmethod
    def parse(word: str) -> "Field":
        name, _, kind = word.removesuffix("?").partition(":")
        return Field(name, kind or "text", word.endswith("?"))

    def declaration(self) -> str:
        cpp_type = CPP_TYPES[self.kind]
        return f"{f'std::optional<{cpp_type}>' if self.is_optional else cpp_type} {self.name} = {{}};"


class Script:
    def __init__(self, name: str, text: str) -> None:
        self.name = name
        self.text = text
        self.lines = [line for line in text.splitlines() if line.strip() and not line.strip().startswith("#")]
        self.code = "\n".join(self.lines)
        self.requires = self.declared("Requires")
        self.fields = {key: [Field.parse(word) for word in self.declared(key)]
                       for key in ("Inputs", "Arguments", "Sections")}
        self.functions = set(re.findall(r"^(\w+)\(\) [{(]", self.code, re.MULTILINE))

    def declared(self, key: str) -> list[str]:
        return " ".join(re.findall(rf"^# {key}: (.*)", self.text, re.MULTILINE)).split()

    def names(self, *keys: str) -> set[str]:
        return {field.name for key in keys for field in self.fields[key]}

    def fail_on(self, names: Iterable[str], problem: str) -> None:
        if found := sorted(names):
            raise ScriptError(f"templates/{self.name}.sh: error: {problem}: {', '.join(found)}")

    def check(self, common: "Script") -> None:
        self.fail_on({field.kind for fields in self.fields.values() for field in fields} - CPP_TYPES.keys(),
                     "unknown type")
        if self.name.startswith("protocol/"):
            return
        used, declared = set(re.findall(r"\bin_(\w+)", self.code)), self.names("Inputs", "Arguments")
        self.fail_on(used - declared - common.names("Inputs") - {"marker"}, "undeclared input")
        self.fail_on(declared - used, "unused input")
        written = set(re.findall(r"""\bsection ["']?(\w+)""", self.code)) - {"stream"}
        self.fail_on(written - self.names("Sections"), "undeclared section")
        self.fail_on(self.names("Sections") - written, "unused section")


class Templates:
    def __init__(self, folder: Path) -> None:
        names = (str(path.relative_to(folder).with_suffix("")) for path in sorted(folder.rglob("*.sh")))
        self.scripts = {name: Script(name, (folder / f"{name}.sh").read_text()) for name in names}
        self.backends = sorted(path.name for path in (folder / "backend").iterdir())
        self.calls = [name for name in self.scripts if "calls" in name.split("/")]
        self.job_parts = [name for name in self.scripts if name.startswith("job/optional/")]
        self.steps = [name for name in self.scripts if name.startswith("job/steps/")]
        self.programs = [name for name, script in self.scripts.items() if script.text.startswith("#!")]
        self.functions = set().union(*(script.functions for script in self.scripts.values()))
        for script in self.scripts.values():
            script.check(self.scripts[COMMON])
            script.fail_on(set(script.requires) & set(self.calls), "a call cannot be required")

    def backends_of(self, name: str) -> list[str]:
        return [name.split("/")[1]] if name.startswith("backend/") else self.backends

    def bundle(self, names: list[str], backend: str) -> list[Script]:
        """The scripts, each after those that it requires."""
        found: dict[str, Script] = {}

        def add(script: Script) -> None:
            required = [re.sub(r"^backend/(?=\w+$)", f"backend/{backend}/", name) for name in script.requires]
            script.fail_on(set(required) - self.scripts.keys(), "no such script")
            for name in required:
                add(self.scripts[name])
            found.setdefault(script.name, script)

        for name in names:
            add(self.scripts[name])
        return list(found.values())

    def check_whole(self, bundle: list[Script]) -> None:
        missing = self.functions.difference(*(script.functions for script in bundle))
        for script in bundle:
            # Names of one word are also those of variables and programs.
            used = set(re.findall(r"(?<![\w$/.{-])[a-z]+_\w+(?![\w=\[/])", script.code))
            used = used.difference(*(self.scripts[name].functions for name in script.declared("Sources")))
            script.fail_on(used & missing, f"in the bundle of {bundle[-1].name}, no script defines")


def fields_of(scripts: Iterable[Script], key: str) -> list[Field]:
    fields: dict[str, Field] = {}
    for script in scripts:
        script.fail_on((field.name for field in script.fields[key] if fields.setdefault(field.name, field) != field),
                       "declared elsewhere with another type")
    return list(fields.values())


def literal(text: str) -> str:
    return f'R"embedded({text})embedded"sv'


def compact(bundle: Iterable[Script]) -> str:
    """What is sent has no comments and no indentation."""
    return "".join(f"{line.strip()}\n" for script in bundle for line in script.lines)


def class_name(name: str) -> str:
    words = re.sub(r"^(calls/\w+|backend)/|calls/", "", name)
    return re.sub(r"[/_]", "", words.title())


class Output:
    """The generated files."""

    def __init__(self, templates: Templates) -> None:
        self.templates = templates
        self.declarations: list[str] = []
        self.definitions: list[str] = []
        self.whole_bundles: dict[str, str] = {}

    def add_whole_bundle(self, name: str, bundle: list[Script]) -> None:
        """Keeps a bundle for shellcheck, with its inputs set as the caller would set them."""
        self.templates.check_whole(bundle)
        inputs = fields_of(bundle, "Inputs") + fields_of(bundle, "Arguments") + [Field.parse("marker")]
        text = "".join(f"in_{field.name}={'()' if field.kind == 'list' else 'x'}\n" for field in inputs)
        text = "#!/bin/bash\n" + text + "".join(script.text for script in bundle)
        if text not in self.whole_bundles.values():
            self.whole_bundles[name] = text

    def bundle_value(self, name: str, texts: dict[str, str]) -> str:
        members = "".join(f", {literal(texts.get(backend, ''))}" for backend in self.templates.backends)
        return f'{{"{name}"{members}}}'

    def add_inputs(self, struct: str, scripts: list[Script]) -> str:
        inputs, arguments = fields_of(scripts, "Inputs"), fields_of(scripts, "Arguments")
        steps = [f'transport::add_input(request, "{field.name}", {field.name});' for field in inputs]
        steps += [f'request.arguments["{field.name}"] = {field.name};' for field in arguments]
        self.definitions.append(
            f"void {struct}::add_to([[maybe_unused]] transport::Request& request) const {{ {' '.join(steps)} }}")
        members = "".join(f"    {field.declaration()}\n" for field in inputs + arguments)
        return f"{members}    void add_to(transport::Request& request) const;\n"

    def add_call(self, name: str) -> None:
        struct, texts, scripts = class_name(name), {}, []
        for backend in self.templates.backends_of(name):
            bundle = self.templates.bundle([COMMON, name], backend)
            bundle[-1].fail_on({"main"} - bundle[-1].functions, "a call must define")
            self.add_whole_bundle(f"{struct}.{backend}", bundle)
            texts[backend] = compact(bundle)
            scripts += bundle[1:]
        sections = fields_of(scripts, "Sections")
        members = "".join(f"        {field.declaration()}\n" for field in sections)
        steps = " ".join(f'transport::read_section(reply, "{field.name}", {field.name});' for field in sections)
        self.declarations.append(
            f"/// templates/{name}.sh\nstruct {struct} {{\n    static const Bundle bundle;\n"
            f"{self.add_inputs(struct, scripts)}    struct Reply {{\n{members}"
            "        explicit Reply(const transport::Reply& reply);\n    };\n};")
        self.definitions += [
            f"const Bundle {struct}::bundle{self.bundle_value(Path(name).name, texts)};",
            f"{struct}::Reply::Reply([[maybe_unused]] const transport::Reply& reply) {{ {steps} }}"]

    def add_constant(self, constant: str, texts: dict[str, str]) -> None:
        self.declarations.append(f"extern const Bundle {constant};")
        self.definitions.append(f"const Bundle {constant}{self.bundle_value(constant, texts)};")

    def add_job_scripts(self) -> None:
        """A job gets the main bundle, and of each optional part that it needs whatever that bundle lacks."""
        templates = self.templates
        main = {backend: templates.bundle([JOB], backend) for backend in templates.backends}
        self.add_constant("job_main", {backend: compact(bundle) for backend, bundle in main.items()})
        for name in templates.job_parts:
            self.add_constant(f"job_{Path(name).name}", {
                backend: compact(templates.bundle([JOB, name], backend)[len(bundle):])
                for backend, bundle in main.items()})
        for name in templates.steps:
            self.add_constant(f"step_{Path(name).name}",
                              {backend: compact(templates.bundle([name], backend)) for backend in templates.backends})
        everything = [JOB, *templates.job_parts, *templates.steps]
        for backend in templates.backends:
            self.add_whole_bundle(f"job.{backend}", templates.bundle(everything, backend))

    def add_program(self, name: str) -> None:
        (backend,) = self.templates.backends_of(name)
        bundle = self.templates.bundle([name], backend)
        self.add_whole_bundle(class_name(name), bundle)
        self.add_constant(f"{backend}_{Path(name).name}", {backend: "#!/bin/bash\n" + compact(bundle)})

    def files(self) -> dict[str, str]:
        templates = self.templates
        texts = "".join(f"    std::string_view {backend};\n" for backend in templates.backends)
        self.declarations.append(
            f"/// Its text for each backend.\nstruct Bundle {{\n    std::string_view name;\n{texts}}};")
        self.declarations.append(f"struct Common {{\n{self.add_inputs('Common', [templates.scripts[COMMON]])}}};")
        for name in templates.calls:
            self.add_call(name)
        self.add_job_scripts()
        for name in templates.programs:
            self.add_program(name)

        def wrapped(start: str, parts: list[str]) -> str:
            return ("// Generated by scripts/bundle.py.\n" + start + "namespace jsub::backend::calls {\n\n"
                    + "\n\n".join(parts) + "\n\n}\n")

        return {
            "jsub/backend/host/calls.hpp":
                wrapped('#pragma once\n#include "jsub/transport/fields.hpp"\n', self.declarations),
            "calls.cpp":
                wrapped('#include "jsub/backend/host/calls.hpp"\nusing namespace std::literals;\n', self.definitions),
        } | {f"bundles/{name}.sh": text for name, text in self.whole_bundles.items()}


def vm_script(folder: Path) -> str:
    """One script that unpacks the program of a rented VM, and runs it."""
    files = "".join(f"cat >{path.name} <<'END_OF_FILE'\n{path.read_text()}END_OF_FILE\n"
                    for path in sorted(folder.glob("*.py")))
    return f'#!/bin/bash\ncd "$(mktemp -d)" || exit\n{files}exec python3 -B main.py\n'


def embedded_files(folder: Path, templates: Templates) -> str:
    """The entries of the table behind jsub::embedded."""
    texts = {f"{name}.sh": compact([script]) for name, script in templates.scripts.items()
             if name.startswith("protocol/")}
    for pattern in ("starters/*", "job/*.mustache", "job/jupyter.sh", "lib/*.py", "../completions/*"):
        texts |= {str(path.relative_to(folder)): path.read_text() for path in sorted(folder.glob(pattern))}
    texts["vm"] = vm_script(folder / "vm")
    return "".join(f'{{"{name}", {literal(text)}}},\n' for name, text in texts.items())


def main(folder: Path, output: Path) -> None:
    templates = Templates(folder)
    files = Output(templates).files() | {"templates.inc": embedded_files(folder, templates)}
    for path in output.glob("bundles/*"):
        path.unlink()
    for name, text in files.items():
        path = output / name
        path.parent.mkdir(parents=True, exist_ok=True)
        # A file that stays untouched makes nothing compile again.
        if not path.exists() or path.read_text() != text:
            path.write_text(text)


if __name__ == "__main__":
    try:
        main(Path(sys.argv[1]), Path(sys.argv[2]))
    except ScriptError as error:
        sys.exit(str(error))
