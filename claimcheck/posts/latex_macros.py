"""A paper's own macros and conditionals. Where TeX's choice cannot be known, a macro keeps its rivals."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from attrs import define, field

from claimcheck.posts.latex_tokens import Stream, Token, spelled

DEFINITIONS = re.compile(
    r"(?:(?:re)?new|provide)(?:command|robustcmd|environment)|Declare(?:RobustCommand|MathOperator)|(?:cs)?[egx]?def"
    r"|let|newif|(?:New|Renew|Provide|Declare)(?:(?:Expandable)?DocumentCommand|CommandCopy)|pgfmathsetmacro"
)
_MOST_EXPANSIONS = 50


class Macro(NamedTuple):
    body: Sequence[Token]
    # For each parameter: None if it must be given, and else what stands in for it.
    defaults: Sequence[Sequence[Token] | None] = ()
    # The bodies that it may have instead.
    rivals: frozenset[str] = frozenset()
    takes_star: bool = False


@define
class _Group:
    # The braces of a command that is not known may be a group, a branch that is not taken, or neither.
    is_certain: bool
    earlier: dict[str, Macro] = field(factory=dict)


def _built_in(name: str, at: int) -> Macro:
    return Macro([Token(name, at, "built-in")])


class Macros:
    def __init__(self, stream: Stream) -> None:
        self._stream, self.known, self._groups = stream, dict[str, Macro](), list[_Group]()
        # For each conditional that is open, whether its branch is known to be the one that TeX takes.
        self._branches: list[bool] = []
        self.is_global = False

    @property
    def in_unknown_branch(self) -> bool:
        return not all(self._branches)

    @property
    def is_certain(self) -> bool:
        return not self.in_unknown_branch and all(one.is_certain for one in self._groups)

    def enter(self, is_certain: bool) -> None:
        self._groups.append(_Group(is_certain))

    def leave(self) -> None:
        self.known |= self._groups.pop().earlier

    def expand(self, name: str) -> None:
        macro, stream, arguments = self.known[name], self._stream, list[Sequence[Token]]()
        if macro.takes_star:
            arguments.append([Token("*", 0)] if stream.skip(r"\*") else [])
        for default in macro.defaults:
            given = stream.argument() if default is None else stream.optional()
            arguments.append(default or [] if given is None else given)
        body, result = iter(macro.body), list[Token]()
        for token in body:
            if token.text != "#":
                result.append(token)
            elif (index := next(body, token)).text in tuple("123456789"[: len(arguments)]):
                result += arguments[int(index.text) - 1]
            else:
                result.append(index)
        stream.spend(len(result), f"{stream.files[0].name}, at {name}")
        stream.push(result)

    def expanded(self, tokens: Sequence[Token]) -> list[Token]:
        """With what each macro that has no parameter and no rival stands for now."""
        ahead, done, times = list(tokens)[::-1], [], 0
        while ahead:
            macro = None if (token := ahead.pop()).kind else self.known.get(token.text)
            if macro and not (macro.defaults or macro.rivals) and (times := times + 1) <= _MOST_EXPANSIONS:
                self._stream.spend(len(macro.body), f"{self._stream.files[0].name}, at {token.text}")
                ahead += macro.body[::-1]
            else:
                done.append(token)
        return done

    def built_name(self, tokens: Sequence[Token]) -> str:
        return "\\" + spelled(self.expanded(tokens))

    def define(self, command: str, at: int) -> tuple[str, Sequence[Token]] | None:
        """Reads a definition. Returns its name and its body if it is beyond what can be followed."""
        stream = self._stream
        stream.skip(r"\*")
        name = self.built_name(stream.argument()) if command.startswith("cs") else spelled(stream.argument())
        name = self.built_name(stream.until("\\endcsname")) if name == "\\csname" else name
        if command == "newif":
            self._set(name, _built_in("\\iffalse", at))
            for word in ("true", "false"):
                setting = (Token(one, at, "built-in") for one in ("\\let", name, f"\\if{word}"))
                self._set(f"\\{name[3:]}{word}", Macro(list(setting)))
        elif command == "let" or command.endswith("Copy"):
            stream.skip(" *=?")
            other = stream.argument()
            # It keeps the meaning that the other has now, whatever that is given later.
            fixed = [one._replace(kind="built-in") if one.text[0] == "\\" else one for one in other]
            self._set(name, self.known.get(spelled(other), Macro(fixed)))
        else:
            return self._define_with_body(command, name)
        return None

    def set_flag(self, command: str, at: int) -> None:
        """As ifthen and etoolbox set what \\newif made."""
        flag = spelled(self._stream.argument())
        value = spelled(self._stream.argument()) if command.startswith("set") else command.removeprefix("bool")
        if f"\\if{flag}" in self.known:
            self._set(f"\\if{flag}", _built_in(f"\\if{value if value in ('true', 'false') else 'unknown'}", at))

    def _define_with_body(self, command: str, name: str) -> tuple[str, Sequence[Token]] | None:
        macro, body = self._parameters(command), self._stream.argument()
        end = self._stream.argument() if command.endswith("environment") else None
        # An @ marks LaTeX's insides, which restyle a page.
        if macro is None or re.search(r"\\[a-z]*@[a-z]", spelled(body).replace("\\csname", " ")):
            self.known.pop(name, None) if re.search(r"\d\.\d", spelled(body)) else None
            return name, body
        self.is_global |= command.endswith(("gdef", "xdef"))
        macro = macro._replace(body=self.expanded(body) if command.endswith(("edef", "xdef")) else body)
        if end is not None:
            self._set(f"begin {name}", macro)
            self._set(f"end {name}", Macro(end))
        elif not command.lower().startswith("provide") or name not in self.known:
            # LaTeX refuses a second \newcommand, so one of the two was not meant to be reached.
            self._set(name, macro, is_refused=command == "newcommand")
        self.is_global = False
        return None

    def _parameters(self, command: str) -> Macro | None:
        stream = self._stream
        if command.endswith("def"):
            text = spelled(stream.until("{"))
            stream.push([Token("{", 0)])
            return Macro([], [None] * text.count("#")) if re.fullmatch(r"(?:#\d\s*)*", text) else None
        if not command.endswith("DocumentCommand"):
            digit = spelled(stream.optional())
            count, default = int(digit) if re.fullmatch("[0-9]", digit) else 0, stream.optional()
            return Macro([], [default, *[None] * (count - 1)][:count])
        kinds, defaults = [one for one in stream.argument() if one.text not in "+! "], list[Sequence[Token] | None]()
        takes_star = spelled(kinds[:1]) == "s"
        stream.push([*kinds[takes_star:], Token("}", 0)])
        while (kind := spelled(stream.argument())) in ("m", "o", "O"):
            defaults.append(None if kind == "m" else stream.argument() if kind == "O" else [])
        stream.until("}")
        return None if kind else Macro([], defaults, takes_star=takes_star)

    def _set(self, name: str, macro: Macro, is_refused: bool = False) -> None:
        if earlier := self.known.get(name):
            groups = [] if self.is_global else self._groups
            if groups and groups[-1].is_certain:
                groups[-1].earlier.setdefault(name, earlier)
            # Within a group of its own, a definition holds whether or not the group is reached.
            is_sure = not self.in_unknown_branch and groups[-1].is_certain if groups else self.is_certain
            if is_refused or not is_sure:
                rivals = {*earlier.rivals, *macro.rivals, spelled(earlier.body)} - {spelled(macro.body)}
                macro = macro._replace(rivals=frozenset(rivals))
        for group in self._groups if self.is_global else ():
            group.earlier.pop(name, None)
        self.known[name], self.is_global = macro, False

    def branch(self, name: str) -> bool:
        """Whether the command was a part of a conditional. A branch that is known not to be taken is dropped."""
        if name == "fi":
            del self._branches[-1:]
        elif name == "else":
            if self._branches and self._branches[-1] and self._skip_branch(to_else=False):
                self._branches.pop()
        elif name == "iffalse" or (name == "if" and self._stream.skip(r"0(?!0)")):
            self._branches += [True] if self._skip_branch(to_else=True) == "\\else" else []
        elif name in ("ifnum", "ifdim"):
            self._stream.skip(r"[^<=>]{0,30}[<=>] *(?:-?[\d.]+(?:pt)? ?|\\)")
            self._branches.append(False)
        elif name in ("ifx", "ifdefined", "unless"):
            for _ in range(1 + (name == "ifx")):
                self._stream.argument()
            self._branches.append(False)
        elif _opens_a_branch(f"\\{name}", self._stream.upcoming(1)):
            self._branches.append(name == "iftrue")
            return name in ("iftrue", "ifunknown")
        else:
            return False
        return True

    def _skip_branch(self, to_else: bool) -> str | None:
        """Drops all up to the end of the branch, and returns that. As in TeX, braces do not count."""
        depth, ahead = 0, self._stream.ahead
        for at in range(len(ahead) - 1, -1, -1):
            text = ahead[at].text if ahead[at].kind in ("", "built-in") else ""
            if (macro := self.known.get(text)) and len(macro.body) == 1 and macro.body[0].kind == "built-in":
                text = macro.body[0].text
            if not depth and (text == "\\fi" or (to_else and text == "\\else")):
                del ahead[at:]
                return text
            is_named = at + 1 < len(ahead) and ahead[at + 1].text == "\\newif"
            depth += (_opens_a_branch(text, ahead[at - 1].text) and not is_named) - (text == "\\fi")
        self._stream.spend(len(ahead) // 10, self._stream.files[0].name)
        return None


def _opens_a_branch(command: str, following: str) -> bool:
    """Not a test that takes its branches in braces, as \\ifthenelse does, and not the arrow \\iff."""
    is_primitive = command in ("\\iftrue", "\\iffalse", "\\ifunknown")
    return is_primitive or (command.startswith("\\if") and command != "\\iff" and following != "{")
