"""LaTeX to tags and text."""

import re
from collections.abc import Callable, Sequence
from functools import cache
from itertools import pairwise
from unicodedata import normalize

from claimcheck.core.markup import LOOKS, SYMBOLS
from claimcheck.posts import latex_commands as known
from claimcheck.posts.building import Builder
from claimcheck.posts.latex_commands import Files
from claimcheck.posts.latex_macros import DEFINITIONS, Macros
from claimcheck.posts.latex_tokens import END_OF_FILE, Stream, Token, groups_in, has_keys, is_length, seen_in, spelled
from claimcheck.posts.post import File, Omission

_LENGTH = r"[-+]?(?:\d+\.?\d*|\.\d+) ?(?:(?:pt|mm|cm|em|ex|in|mu|bp|sp|fill?)\b|\\)"
_PAGES = re.compile(r"(?i)\W*(?:(?:\\?[a-z]+\W*){0,3}[1-9]\d{0,3}(?:\.\d\d?)?[a-z]?\W*)+")
_LIGATURES = (("-", "--", "—"), ("-", "-", "–"), ("`", "`", "“"), ("'", "'", "”"), ("`", "", "‘"), ("~", "", " "))


def feed_latex(builder: Builder, main: File, read: Callable[[str], bytes] | None) -> list[File]:
    """Returns the files that the paper is made of."""
    builder.has_maths = False
    stream = Stream(main, read)
    _Typesetter(builder, stream, in_preamble=bool(re.search(r"(?m)^[^%\n]*\\begin ?\{document\}", main.source))).run()
    return stream.files


@cache
def _symbol(name: str) -> str | None:
    from pylatexenc.latex2text import get_default_latex_context_db

    shown = getattr(get_default_latex_context_db().get_macro_spec(name), "simplify_repl", None)
    return shown if isinstance(shown, str) and shown and "%" not in shown else None


def _tagged(tag: str, tokens: Sequence[Token], at: int) -> list[Token]:
    return [Token(tag, at, "open"), Token("{", at), *tokens, Token("}", at), Token(tag, at, "close")]


class _Typesetter:
    def __init__(self, builder: Builder, stream: Stream, in_preamble: bool) -> None:
        self._builder, self._stream, self._in_preamble = builder, stream, in_preamble
        self._macros = Macros(stream)
        self._files = Files(stream, self._macros, builder.omissions)
        self._has_contents = bool(re.search(r"\\(?:tableofcontents|listof)", stream.files[0].source))
        self._has_begun, self._subfiles, self._counters = False, 0, set[str]()
        # Whether braces that open now may be an argument of a command that is not known.
        self._awaits_argument = False
        # The last character shown, and whether markup came after it that surely parts two things, or that may.
        self._last, self._is_parted, self._is_marked = "", False, False
        self._excluded: set[str] = set()
        # In a preamble: the last such command, and the text after it.
        self._stray: list[Token] = []
        # What is open, each with its tag: "{", "$", or an environment's name.
        self._scopes: list[tuple[str, str]] = []
        self._run: list[Token] = []
        # Footnotes wait for the end of their paragraph, and the title for the start of the document.
        self._waiting: list[Token] = []

    def run(self) -> None:
        while self._stream.upcoming(1) or self._release():
            for token in self._stream:
                if token.kind == END_OF_FILE:
                    self._stream.folder = token.text
                elif token.text in self._macros.known and not token.kind and not _is_structure(token.text[1:]):
                    self._expand(token)
                elif token.text[:1] == "\\" and token.kind in ("", "built-in"):
                    self._awaits_argument, self._is_marked = False, True
                    self._is_parted |= token.text in ("\\else", "\\or", "\\fi") and self._macros.in_unknown_branch
                    self._command(token.text[1:], token.at)
                else:
                    (self._set_up if self._in_preamble else self._special if token.kind else self._character)(token)
        self._flushed()

    def _expand(self, token: Token) -> None:
        macro = self._macros.known[token.text]
        if macro.rivals and spelled(macro.body) in ("\\iftrue", "\\iffalse"):
            self._stream.push([Token("\\ifunknown", token.at, "built-in")])
            return
        if macro.rivals and any(seen_in([Token(one, 0) for one in " ".join([spelled(macro.body), *macro.rivals])])):
            reason = "it has rival definitions, and which one holds is not known; keep one"
            self._builder.omissions.append(Omission(token.at, token.text, reason, True))
        self._macros.expand(token.text)

    def _release(self) -> bool:
        self._end_stray()
        self._stream.push(waiting := self._waiting)
        self._waiting, self._in_preamble = [], False
        return bool(waiting)

    def _see(self, tokens: Sequence[Token], only_results: bool = False) -> None:
        """Digits that may be printed, but not in the line of text, are read after its paragraph."""
        for part in seen_in(self._macros.expanded(tokens), only_results):
            self._waiting += _tagged("div", part, part[0].at)

    def _set_up(self, token: Token) -> None:
        """What would be printed in a preamble is the argument of a command that is not known, such as a subtitle."""
        self._stray += [] if token.kind else [token]
        if token.text == "{":
            self._scopes.append(("{", "argument" if self._awaits_argument else "group"))
            self._macros.enter(not self._awaits_argument)
        elif token.text == "}" and self._scopes:
            self._awaits_argument = self._scopes.pop()[1] == "argument"
            self._macros.leave()

    def _end_stray(self) -> None:
        stray, self._stray = self._stray, []
        is_setting = stray and re.fullmatch(known.SETTINGS, stray[0].text)
        for group in groups_in(stray[1:] if spelled(stray).startswith("\\") else stray):
            self._see(group if has_keys(group) or not is_setting else [], only_results=True)

    def _show(self, text: str, at: int) -> None:
        if not self._in_preamble:
            self._run += (Token(character, at) for character in text)
            self._last = text[-1:] or self._last

    def _flushed(self) -> Builder:
        self._builder.text("".join(token.text for token in self._run), [token.at for token in self._run])
        self._run = []
        return self._builder

    def _open(self, scope: str, tag: str, aside: str | None = None) -> None:
        self._scopes.append((scope, tag))
        # A definition in a cell ends with the cell, and no track is kept of those.
        self._macros.enter(is_certain=tag not in ("argument", "table"))
        self._flushed().open(tag, aside=aside)

    def _close(self, scope: str) -> None:
        while any(scope == name for name, _ in reversed(self._scopes)):
            name, tag = self._scopes.pop()
            self._macros.leave()
            self._flushed().close(tag)
            if name == scope:
                return

    @property
    def _in_table(self) -> bool:
        return any(tag == "table" for _, tag in self._scopes)

    @property
    def _in_maths(self) -> bool:
        return any(name == "$" or re.fullmatch(known.MATHS, name) for name, _ in self._scopes)

    def _special(self, token: Token) -> None:
        builder, tag = self._flushed(), "div" if token.text == "front matter" else token.text
        if token.kind == "end of scope":
            self._close(token.text)
        elif token.kind == "open":
            builder.open(tag, aside=token.text if tag != token.text else None)
        elif token.kind == "close":
            builder.close(tag)
        else:
            builder.open(token.kind)
            builder.text(token.text, range(token.at, token.at + len(token.text)))
            builder.close(token.kind)

    def _character(self, token: Token) -> None:
        text = token.text
        if text == "{":
            self._open("{", "argument" if self._awaits_argument else "group")
            self._awaits_argument = False
        elif text == "}":
            is_between_digits = (
                self._run and self._run[-1].text.isdigit() and re.match(r"\{\d", self._stream.upcoming(2))
            )
            self._awaits_argument = self._scopes[-1:] == [("{", "argument")]
            self._is_parted, self._is_marked = self._is_parted or self._awaits_argument, True
            self._close("{")
            self._show("\n" if is_between_digits else "", token.at)  # two arguments of a command that is not known
        elif text == "$" and self._scopes and self._scopes[-1][0] == "$":
            self._close("$")
        elif text == "$":
            self._open("$", "maths")
            if self._stream.skip(r"\$"):
                self._stream.push([*self._stream.until("$")])
        elif text == "&":
            self._next_cell(token.at, in_new_row=False)
        elif text in "^_" and self._in_maths:
            self._stream.push(_tagged("sup" if text == "^" else "sub", self._stream.argument(), token.at))
        elif text in "-`'~":
            shown = (new for first, rest, new in _LIGATURES if first == text and self._stream.skip(rest))
            self._show(next(shown, text), token.at)
        elif text != " " or not (self._run and self._run[-1].text == " "):
            self._awaits_argument &= text in " *"
            self._show("\n" if self._would_join(text) else "", token.at)
            self._run.append(token)
            self._last, self._is_parted, self._is_marked = text, False, False

    def _would_join(self, text: str) -> bool:
        """Whether a number would become a part of a name, or of another number, that is printed apart from it."""
        if not (self._last.isalnum() and text.isalnum()):
            return False
        if self._is_parted:
            return self._last.isdigit() or text.isdigit()
        following = text + self._stream.upcoming(6) if self._is_marked and self._last.isalpha() else ""
        return bool(re.match(r"0\.\d|\d+\.\d\d|[\d.]+%", following))

    def _next_cell(self, at: int, in_new_row: bool) -> None:
        if self._scopes and self._scopes[-1][1] == "table":
            self._flushed().open("tr" if in_new_row else "td")
            if in_new_row:
                self._builder.open("td")
        else:
            self._show("\n", at)

    def _arguments(self, letters: str, at: int) -> list[Token]:
        """Takes a command's arguments from the stream, and returns what they show."""
        shown: list[Token] = []
        for letter in letters:
            if letter == "*":
                self._stream.skip(r"\*")
            elif letter in "lp":
                self._stream.optional("[]" if letter == "l" else "()")
            elif letter in "otn":
                option = self._stream.optional() or []
                is_page = letter == "n" and _PAGES.fullmatch(spelled(option).replace("~", " ")[:60])
                self._see([] if is_page or (letter == "t" and not self._has_contents) else option)
            elif letter in "xc":
                self._see_results(self._stream.argument(), in_columns=letter == "c")
            elif (argument := self._stream.argument()) and letter != "-":
                shown += [Token(" ", at), *argument] if letter == "u" else argument
        return shown

    def _see_results(self, tokens: list[Token], in_columns: bool) -> None:
        groups = list(groups_in(tokens))
        # Of a table's columns, only what follows one of these marks is put into its cells.
        inserted = (group for before, group in pairwise(groups) if spelled(before[-1:]) in ("@", "!", "<", ">"))
        for group in inserted if in_columns else [tokens]:
            self._see([] if "color" in spelled(group) else group, only_results=True)

    def _command(self, name: str, at: int) -> None:
        stream, macros = self._stream, self._macros
        if DEFINITIONS.fullmatch(name):
            if (left := macros.define(name, at)) and not known.is_known(left[0][1:]):
                self._see([] if re.fullmatch(known.SETTINGS, left[0]) else left[1], only_results=True)
        elif name in ("setboolean", "setbool", "booltrue", "boolfalse"):
            macros.set_flag(name, at)
        elif name == "excludecomment":
            self._excluded.add(spelled(stream.argument()))
        elif name == "global":
            macros.is_global = True
        elif name in ("csname", "csuse"):
            built = macros.built_name(stream.until("\\endcsname") if name == "csname" else stream.argument())
            stream.push([Token(built, at)] if built not in ("\\", "\\csname") else [])
        elif name in known.GROUPS:
            stream.push([Token(known.GROUPS[name], at)])
        elif name in ("begin", "end"):
            (self._begin if name == "begin" else self._end)(spelled(stream.argument()))
        elif name in ("footnote", "footnotetext", "thanks"):
            self._waiting += _tagged("div", self._arguments("lm", at), at)
        elif name in known.COMMANDS:
            self._known(name, at)
        elif macros.branch(name) or self._counter(name) or self._file(name, at):
            return
        elif self._in_preamble:
            if not self._scopes:
                self._end_stray()
            self._stray.append(Token(f"\\{name}", at))
            self._awaits_argument = name.isalpha() and name != "par"
        elif not self._layout(name, at):
            self._letters(name, at)

    def _counter(self, name: str) -> bool:
        """A counter of the paper's own may be there to hold a result. One of a single digit numbers something."""
        if name not in ("newcounter", "setcounter"):
            return False
        counter = spelled(self._stream.argument())
        if name == "newcounter":
            self._counters.add(counter)
            self._stream.optional()
        elif len(value := self._stream.argument()) > 1 and counter in self._counters:
            self._see(value)
        return True

    def _file(self, name: str, at: int) -> bool:
        """Whether the command was one that reads a file, or that starts or ends one."""
        if name == "documentclass":
            self._stream.optional()
            kind = spelled(self._stream.argument())
            self._subfiles += kind == "subfiles" and self._has_begun
            self._in_preamble = not self._has_begun
            if self._has_begun:  # a part that also compiles alone, whose preamble is then passed over
                self._stream.drop_until("\\begin{document}")
            else:
                self._files.read_style(f"{kind}.cls")
        elif name == "endinput":
            if self._macros.is_certain:
                self._stream.end_file(after=at)
        elif name in known.LISTINGS:
            self._arguments(known.LISTINGS[name], at)
            self._files.list(name, at)
        else:
            is_drawn = any(known.ENVIRONMENTS.get(one, ("", ""))[1] == "image" for one, _ in self._scopes)
            return self._files.read(name, at, self._in_preamble, is_drawn)
        return True

    def _known(self, name: str, at: int) -> None:
        letters, tag = known.COMMANDS[name]
        shown = self._arguments(letters, at)
        if tag == "reference" and not self._in_preamble:
            self._flushed().reference()
        tokens = _tagged(tag or "text", shown, at) if shown else []
        if self._in_preamble and tag in ("h1", "div", "front matter"):
            self._waiting += tokens
        elif self._in_preamble:
            self._stream.push(shown)
        elif tag == "caption" and self._scopes and self._scopes[-1][1] == "table":  # in a longtable
            self._flushed().close("tr")
            self._stream.push(tokens)
        else:
            self._stream.push(tokens)

    def _layout(self, name: str, at: int) -> bool:
        """Whether the command was one that divides the text or a table."""
        if name in ("\\", "tabularnewline"):
            self._stream.skip(rf"\*?(?: *\[ *{_LENGTH} *\])?")
            self._next_cell(at, in_new_row=True)
        elif name in ("par", "item", "[", "]"):
            is_item = name == "item" and self._scopes and self._scopes[-1][1] in ("ul", "ol")
            self._end_declared(("code",))
            self._flushed().open("li" if is_item else "hr")
            if name == "par" and not self._in_table and not any(one in "{$" for one, _ in self._scopes):
                self._release()
            elif name == "item" and (label := self._stream.optional()):
                self._stream.push([] if re.fullmatch(r"\(?\d\d?[.)]*", spelled(label)) else [*label, Token(" ", at)])
            elif name in "[]":
                self._open("$", "maths") if name == "[" else self._close("$")
        elif name in "()":
            self._open("$", "maths") if name == "(" else self._close("$")
        elif name in known.RULES:
            self._arguments(known.RULES[name], at)
            if self._in_table:
                self._builder.cells.ruled_rows.append(self._builder.cells.row)
        elif name in ("multicolumn", "multirow"):
            self._span(name, at)
        elif name == "endfirsthead":
            # The head of later pages repeats the first, but for its caption.
            head = self._stream.until("\\endhead")
            for group in groups_in(head):
                self._see(group if self._is_new(group) else [], only_results=True)
        else:
            return False
        return True

    def _is_new(self, tokens: Sequence[Token]) -> bool:
        return sum(file.source.count(spelled(tokens)) for file in self._stream.files) < 2

    def _span(self, name: str, at: int) -> None:
        self._stream.optional()
        count = re.match(r"-?[1-9][0-9]{0,2}", spelled(self._stream.argument()))
        self._stream.push(_tagged("text", self._arguments("l-lm", at), at))
        if count and self._in_table and not any(tag == "inner" for _, tag in self._scopes):
            rows, columns = self._builder.cells.span
            self._builder.cells.span = (int(count[0]), columns) if name == "multirow" else (rows, abs(int(count[0])))

    def _letters(self, name: str, at: int) -> None:
        stream = self._stream
        if name in known.DECLARATIONS or name in known.RESETS:
            self._declare(name)
        elif name in known.ACCENTS:
            letter = spelled(stream.argument()).lstrip("\\")
            self._show(normalize("NFC", letter + known.ACCENTS[name]) if letter else name, at)
        elif name in ("frac", "dfrac", "tfrac", "nicefrac", "sfrac"):
            stream.push([*stream.argument(), Token("/", at), *stream.argument()])
        elif name in ("SIrange", "qtyrange", "numrange"):
            ends = [*self._arguments("lm", at), Token("–", at)]
            stream.push(ends + self._arguments("m" if name == "numrange" else "mu", at))
        elif name == "ding":
            self._show("✓" if spelled(stream.argument()) in ("51", "52") else "⟨\\ding⟩", at)
        elif name in ("newline", "and", "cr"):
            self._show("\n", at)
        elif name == "ensuremath":
            stream.push([Token("\\(", at), *stream.argument(), Token("\\)", at)])
        elif name in SYMBOLS:
            self._show(SYMBOLS[name], at)
        elif not LOOKS.fullmatch(name):
            self._show(_symbol(name) or self._unknown(name), at)

    def _declare(self, name: str) -> None:
        self._end_declared(known.RESETS.get(name, ()))
        # Typewriter type for a whole environment or paper is a font, and marks no code.
        if (tag := known.DECLARATIONS.get(name)) and (tag != "code" or (self._scopes and self._scopes[-1][0] == "{")):
            self._flushed().open(tag)

    def _end_declared(self, tags: Sequence[str]) -> None:
        if tags:
            self._flushed().end_styles(tags)

    def _unknown(self, name: str) -> str:
        """What stands for a command that is not known. Its arguments are shown, unless they are lengths or settings."""
        amount = "-?\\d+" if name.endswith(("penalty", "looseness")) else rf"{_LENGTH}(?: *(?:plus|minus) *{_LENGTH})*"
        is_setting = re.search("(?:skip|kern|sep|width|height|indent|penalty|looseness)$", name)
        if is_setting and self._stream.skip(rf" *=? *{amount}"):
            return ""
        is_layout, self._awaits_argument = False, name.isalpha()
        while self._settings("[") or self._settings("{"):
            is_layout = True
        return "" if is_layout or not name.isalpha() else f"⟨\\{name[:40]}⟩"

    def _settings(self, opener: str, is_short_one: bool = False) -> bool:
        """Takes the option or the argument that comes next, if it is a length or a list of settings."""
        if (tokens := self._stream.group(opener)) is None:
            return False
        text = spelled(tokens)
        is_placement = is_short_one and (not text or (opener == "[" and re.fullmatch(r"\d?[^\d]{0,4}|.*\*.*", text)))
        if opener == "[" and has_keys(tokens):
            self._see(tokens)
        elif not (is_placement or (is_length(tokens) and text[0] != "+")):  # "+4.7pt" is a gain in points
            return False
        self._stream.drop(len(tokens) + 2)
        return True

    def _begin(self, name: str) -> None:
        if name == "document":
            while self._in_preamble and self._scopes:
                self._set_up(Token("}", 0))
            self._has_begun, self._awaits_argument = True, False
            self._release()
        elif name in self._excluded:
            self._stream.drop_until(f"\\end{{{name}}}")
        elif f"begin {name}" in self._macros.known and name not in known.ENVIRONMENTS:
            if not self._in_preamble:
                self._open(name, "group")
            self._expand(Token(f"begin {name}", self._stream.ahead[-1].at if self._stream.ahead else 0))
        elif not self._in_preamble:
            letters, tag = known.ENVIRONMENTS.get(name, ("", "div"))
            self._arguments(letters, 0)
            self._stream.skip(r" (?=\[[^\]]*=)")
            self._settings("[", is_short_one=True)
            while self._settings("{", is_short_one=True):
                pass
            if tag == "table" and self._in_table:  # which only breaks a cell's text into lines
                self._open(name, "inner")
            elif tag in known.ASIDES:
                self._open(name, *(("svg", None) if self._in_table else ("div", tag)))
            else:
                self._open(name, tag)
            self._awaits_argument = name not in known.ENVIRONMENTS
            if self._scopes[-1][1] == "table":
                self._builder.cells.is_latex = True
                self._next_cell(0, in_new_row=True)

    def _end(self, name: str) -> None:
        if name == "document" and self._subfiles:
            self._subfiles -= 1  # what follows in a subfile is printed
        elif name == "document":
            # It may stand in a branch that is not taken, in a listing, or in a part that the paper goes on after.
            ends = {"\\fi"} if self._macros.in_unknown_branch else set()
            ends |= {"\\end"} if any(name[0].isalpha() for name, _ in self._scopes) else set()
            if ends.isdisjoint(one.text for one in self._stream.ahead):
                self._stream.end_file()
        elif f"end {name}" in self._macros.known and name not in known.ENVIRONMENTS:
            self._stream.push([Token(name, 0, "end of scope")])
            self._macros.expand(f"end {name}")
        elif not self._in_preamble:
            self._close(name)


def _is_structure(name: str) -> bool:
    """Whether a command keeps its meaning, however a paper restyles it."""
    return name in known.RULES or known.COMMANDS.get(name, ("", ""))[1] in ("h1", "h2", "h3", "h4", "h5", "caption")
