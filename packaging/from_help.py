"""Prints a man page or a shell's completion from the command's help: from_help.py FORM HAWK."""

import json
import shlex
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass


@dataclass
class Option:
    names: list[str]  # An argument that goes by position has none.
    value: str
    repeatable: bool
    help: str

    @property
    def takes_folder(self) -> bool:
        return self.value == "DIR"

    @property
    def takes_file(self) -> bool:
        return self.value.startswith(("FILE", "SOURCE", "GPU", "WORD"))


@dataclass
class Command:
    words: list[str]  # After "hawk".
    help: str
    notes: str
    options: list[Option]
    arguments: list[Option]
    commands: list["Command"]

    @property
    def title(self) -> str:
        return " ".join(["hawk", *self.words])

    def walk(self) -> Iterator["Command"]:
        yield self
        for command in self.commands:
            yield from command.walk()


def read(hawk: str, words: list[str]) -> Command:
    given = json.loads(subprocess.check_output([hawk, "--json", *words, "--help"]))
    options = [Option(**each) for each in given["options"]]
    return Command(
        words,
        given["help"],
        given["notes"],
        [each for each in options if each.names],
        [each for each in options if not each.names],
        [read(hawk, [*words, name]) for name in given["commands"]],
    )


MAN_END = r""".SH ENVIRONMENT
The setting \fIa.b_c\fR is read from \fBHAWK_A_B_C\fR. \fBhawk config\fR lists the settings.
.SH FILES
.TP
.I hawk.toml
A project's settings and kernels, searched from the working directory upward.
.TP
.I $XDG_CACHE_HOME/hawk
The cache, unless \fBcache.dir\fR is set.
.SH EXIT STATUS
.TP
.B 0
Done.
.TP
.B 1
A compile, a check or a kernel failed, or ran out of time.
.TP
.B 2
An argument, a setting or an input is bad.
.TP
.B 3
A toolchain is missing or broken."""


def roff(text: str) -> str:
    text = text.replace("\\", r"\e").replace("-", r"\-").replace("'", r"\(aq")
    return "\n".join(r"\&" + line for line in text.splitlines())


def man_options(options: list[Option]) -> Iterator[str]:
    for option in options:
        names = ", ".join(rf"\fB{roff(name)}\fR" for name in option.names)
        value = rf"\fI{roff(option.value)}\fR" + "..." * option.repeatable if option.value else ""
        yield f".TP\n{f'{names} {value}'.strip()}\n{roff(option.help)}"


def man(root: Command, version: str) -> Iterator[str]:
    commands = [each for each in root.walk() if not each.commands]
    common = [each for each in commands[0].options if all(each in c.options for c in commands)]
    yield f'.TH HAWK 1 "" "{version}"\n.SH NAME\nhawk \\- build kernels for CPUs and GPUs'
    yield ".SH SYNOPSIS\n.B hawk\n.I COMMAND\n.RI [ OPTION ]..."
    yield f".SH DESCRIPTION\n{roff(root.help)}\n.SH OPTIONS"
    yield from man_options([each for each in root.options if each not in common])
    yield ".PP\nEvery command takes these:"
    yield from man_options(common)
    yield ".SH COMMANDS"
    for command in commands:
        yield f".SS {roff(command.title)}\n{roff(command.help)}."
        yield from man_options([o for o in command.arguments + command.options if o not in common])
        if command.notes:
            yield f".PP\n.nf\n{roff(command.notes)}\n.fi"
    yield MAN_END


BASH = """\
_hawk() {
  local word=$2 before=$3 command=hawk i
  local commands options arguments folders files others
  _hawk_describe "$command"
  for ((i = 1; i < COMP_CWORD; i++)); do
    if [[ " $commands " == *" ${COMP_WORDS[i]} "* ]]; then
      command+=" ${COMP_WORDS[i]}"
      _hawk_describe "$command"
    fi
  done
  # bash splits --out=DIR at the sign.
  if [[ $before == = ]]; then before=${COMP_WORDS[COMP_CWORD - 2]}; fi
  local what=(-W "$commands")
  if [[ " $folders " == *" $before "* ]]; then what=(-d)
  elif [[ " $files " == *" $before "* ]]; then what=(-f)
  elif [[ " $others " == *" $before "* ]]; then what=(-W "")
  elif [[ $word == -* ]]; then what=(-W "$options")
  elif [[ -n $arguments ]]; then what=(-f)
  fi
  if [[ ${what[0]} != -W ]]; then compopt -o filenames 2>/dev/null; fi
  mapfile -t COMPREPLY < <(compgen "${what[@]}" -- "$word")
}
complete -F _hawk hawk"""


def bash(root: Command) -> Iterator[str]:
    def names(options: list[Option]) -> list[str]:
        return [name for option in options for name in option.names]

    yield "_hawk_describe() {\n  case $1 in"
    for command in root.walk():
        valued = [each for each in command.options if each.value]
        lists = {
            "commands": [each.words[-1] for each in command.commands],
            "options": names(command.options),
            "arguments": [each.value for each in command.arguments],
            "folders": names([each for each in valued if each.takes_folder]),
            "files": names([each for each in valued if each.takes_file]),
            "others": names([o for o in valued if not o.takes_folder and not o.takes_file]),
        }
        yield f"    {shlex.quote(command.title)})"
        yield from (f"      {name}={shlex.quote(' '.join(each))}" for name, each in lists.items())
        yield "      ;;"
    yield f"  esac\n}}\n\n{BASH}"


def zsh_option(option: Option, name: str) -> str:
    text = option.help.replace("[", r"\[").replace("]", r"\]")
    spec = "*" * option.repeatable + name
    if not option.value:
        return f"{spec}[{text}]"
    action = "_files -/" if option.takes_folder else "_files" if option.takes_file else " "
    return f"{spec}{'=' if name.startswith('--') else '+'}[{text}]:{option.value}:{action}"


def zsh(root: Command) -> Iterator[str]:
    yield "#compdef hawk"
    for command in root.walk():
        function = "_".join(["_hawk_command", *command.words])
        specs = [zsh_option(option, name) for option in command.options for name in option.names]
        specs += [f"*:{each.value}:_files" for each in command.arguments[:1]]
        specs += ["1: :->command", "*:: :->rest"] if command.commands else []
        yield f"{function}() {{\n  local context state state_descr line\n  local -A opt_args"
        yield f"  _arguments -S {shlex.join(specs)} && return"
        if command.commands:
            described = shlex.join(f"{each.words[-1]}:{each.help}" for each in command.commands)
            yield f"  local -a names=({described})"
            yield "  case $state in\n    command) _describe command names ;;"
            yield f"    rest) _call_function - {function}_$line[1] ;;\n  esac"
        yield "}"
    yield '_hawk_command "$@"'


def fish(root: Command) -> Iterator[str]:
    yield "complete -c hawk -f"
    for command in root.walk():
        tests = [f"__fish_seen_subcommand_from {word}" for word in command.words]
        if command.commands:
            names = " ".join(each.words[-1] for each in command.commands)
            tests.append(f"not __fish_seen_subcommand_from {names}")
        start = ["complete", "-c", "hawk", "-n", "; and ".join(tests)]
        for each in command.commands:
            yield shlex.join([*start, "-a", each.words[-1], "-d", each.help])
        if command.arguments:
            yield shlex.join([*start, "-F"])
        for option in command.options:
            words = [*start, "-d", option.help]
            for name in option.names:
                words += ["-l" if name.startswith("--") else "-s", name.lstrip("-")]
            if option.takes_folder:
                words += ["-x", "-a", "(__fish_complete_directories)"]
            elif option.value:
                words += ["-r", "-F"] if option.takes_file else ["-x"]
            yield shlex.join(words)


def main() -> None:
    form, hawk = sys.argv[1:]
    root = read(hawk, [])
    if form == "man":
        lines = man(root, subprocess.check_output([hawk, "--version"], text=True).strip())
    else:
        lines = {"bash": bash, "zsh": zsh, "fish": fish}[form](root)
    print("\n".join(lines))


if __name__ == "__main__":
    main()
