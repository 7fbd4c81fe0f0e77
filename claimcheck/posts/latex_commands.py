"""What LaTeX's commands and environments show. Lengths, keys, colours and file names are layout, and show nothing.

Arguments are spelled one letter each: `*` a star, `p` a (trim), `m` one that is shown, and `u` a unit, which is shown
after a space. `-` is an argument and `l` an [option] that are layout. The digits of an `o`, any other [option], are
seen apart from the text. So are those of `t`, a short [title], in a paper with a list of contents; of `n`, a
citation's [note], unless it points to a page; and of `x`, an argument, and `c`, a table's columns, where they hold a
result.
"""

import posixpath
import re
from contextlib import suppress

from claimcheck.core.markup import LOOKS, SYMBOLS
from claimcheck.errors import ClaimcheckError
from claimcheck.io.files import is_url
from claimcheck.posts.latex_macros import DEFINITIONS, Macros
from claimcheck.posts.latex_tokens import Stream, Token, seen_in, spelled, tokens_of
from claimcheck.posts.post import File, Omission


def _table(*rows: tuple[str, str, str]) -> dict[str, tuple[str, str]]:
    return {name: (arguments, tag) for names, arguments, tag in rows for name in names.split()}


# Each with its arguments, and the tag around those that are shown.
COMMANDS = _table(
    ("title chapter part", "*tm", "h1"),
    ("section", "*tm", "h2"),
    ("subsection", "*tm", "h3"),
    ("subsubsection", "*tm", "h4"),
    ("paragraph subparagraph", "*tm", "h5"),
    ("caption subcaption", "*tm", "caption"),
    ("captionof", "*-tm", "caption"),
    ("abstract keywords", "m", "div"),
    ("author date address affiliation affil institute email orcid markboth", "*lm", "front matter"),
    ("textbf mathbf bm boldsymbol pmb", "m", "b"),
    ("emph textit", "m", "em"),
    ("texttt", "m", "code"),
    ("sout st cancel", "m", "del"),
    ("textsuperscript tnote", "m", "sup"),
    ("textsubscript", "m", "sub"),
    ("textcolor colorbox", "l-m", ""),
    ("fcolorbox", "l--m", ""),
    ("resizebox", "*--m", ""),
    ("scalebox rotatebox adjustbox raisebox parbox foreignlanguage hyperlink", "lll-llm", ""),
    ("makecell thead shortstack makebox framebox hyperref num tablenum si unit", "*llm", ""),
    ("subfloat subfigure subtable", "*oom", ""),
    ("alert hl centerline enquote MakeUppercase uppercase gls ac rlap llap smash", "m", ""),
    ("texorpdfstring", "m-", ""),
    ("SI qty", "lmu", ""),
    ("label index vspace hspace phantom hphantom vphantom cline hhline includegraphics", "*l-", ""),
    ("put", "p", ""),
    ("Block", "l-m", ""),
    ("noalign", "x", ""),
    ("lstoptions", "o", ""),
    ("ref eqref autoref cref Cref pageref nameref", "*-", "reference"),
    ("bibliography bibliographystyle addbibresource", "*-", ""),
    ("cite citep citet citealp citeauthor citeyear citeonline parencite textcite autocite", "*nn-", "reference"),
    ("nocite bibitem pagestyle thispagestyle captionsetup hypersetup sisetup lstset tikzset", "l-", ""),
    ("color arrayrulecolor linespread setstretch enlargethispage selectlanguage", "*l-", ""),
    ("rowcolor cellcolor columncolor", "l-", ""),
    ("setlength addtolength settowidth settoheight addtocounter fontsize rule colorlet", "l--", ""),
    ("definecolor rowcolors", "*l---", ""),
    ("addcontentsline", "--x", ""),
    ("newcolumntype", "-l-", ""),
    ("cmidrule cdashline", "lp-", ""),
    ("addlinespace footnotemark linebreak pagebreak nopagebreak printbibliography", "l", ""),
    ("centering raggedright raggedleft arraybackslash noindent indent maketitle tableofcontents appendix", "", ""),
    (
        "newpage clearpage smallskip medskip bigskip hfill dotfill vfill relax protect xspace selectfont strut sloppy",
        "",
        "",
    ),
    ("makeatletter makeatother FloatBarrier balance nonumber notag limits unskip ignorespaces", "", ""),
    ("endhead endfoot endlastfoot morecmidrules allowbreak nobreak expandafter long protected or", "", ""),
)
RULES = {"hline": "", "midrule": "l", "toprule": "l", "bottomrule": "l", "hdashline": "l", "Xhline": "-"}
RULES |= {"specialrule": "---"}
# Switches that last to the end of their group.
DECLARATIONS = dict.fromkeys(["bf", "bfseries", "boldmath"], "b") | dict.fromkeys(["tt", "ttfamily"], "code")
DECLARATIONS |= dict.fromkeys(["tiny", "scriptsize", "footnotesize", "small", "scriptstyle"], "small")
ACCENTS = dict(zip("'`^\"~=.cuvH", "\u0301\u0300\u0302\u0308\u0303\u0304\u0307\u0327\u0306\u030c\u030b", strict=True))
# Switches that end those, each with the tags that it ends.
RESETS: dict[str, tuple[str, ...]] = dict.fromkeys(["rm", "sf", "it", "sc", "normalfont"], ("b", "code"))
RESETS |= dict.fromkeys(["rmfamily", "sffamily"], ("code",)) | dict.fromkeys(["mdseries", "unboldmath"], ("b",))
GROUPS = {"begingroup": "{", "bgroup": "{", "endgroup": "}", "egroup": "}"}
# Commands that read a file as a part of the paper, as one from a folder that its own paths start from, and as code.
INPUTS = ("input", "include", "subfile", "subfileinclude", "includestandalone", "InputIfFileExists")
IMPORTS = r"(?:sub)?(?:import|inputfrom|includefrom)"
LISTINGS = {"lstinputlisting": "o", "verbatiminput": "*", "VerbatimInput": "o", "inputminted": "o-"}
# Other commands that may print what a file holds, and files that TeX itself supplies.
MAY_READ = r"(?i)(?!.*(?:svg|graphic|image|only|encoding|logo|comment))"
MAY_READ += r"(?:.*(?:input|import|csv|fromfile)|include|DTL|pgfplotstable(?:read|type)|catchfile|read|load).*"
SUPPLIED = r"glyphtounicode|epsf|psfig|xy(?:pic)?|insbox|pdfcolor|binhex|amssym|tikzlibrary.*|.*\.(?:sty|def|cfg|fd)"
# Commands after which the source is not read as it is here.
REREADING = r"includecomment|(?:Define|Make)ShortVerb|lstMakeShortInline"
# In a preamble, commands whose numbers set the page up, or identify the paper.
SETTINGS = r"(?i).*(?:acm|doi|is[bs]n|watermark|font|size|scale|stretch|spac|colou?r|fraction|version|provides|needs).*"

# Each with the arguments after its name, and its tag, or the rule that sets it aside.
ENVIRONMENTS = _table(
    ("tabular longtable tblr longtblr NiceTabular supertabular talltblr", "oc", "table"),
    ("tabular* tabularx tabulary xltabular", "-lc", "table"),
    ("table table* figure figure* sidewaystable sidewaystable* threeparttable", "l", "figure"),
    ("minipage subtable subfigure", "lll-", "figure"),
    ("wraptable wrapfigure", "l-l-", "figure"),
    ("array adjustbox multicols spacing otherlanguage alignat", "l-", "div"),
    ("tikzpicture picture axis", "l", "image"),
    ("algorithmic", "l", "code"),
    ("thebibliography", "-", "reference"),
    ("CCSXML", "", "front matter"),
    ("math", "", "span"),
    ("itemize compactitem", "", "ul"),
    ("enumerate compactenum", "", "ol"),
    ("quote quotation displayquote", "", "blockquote"),
)
ASIDES = ("image", "code", "reference", "front matter")
MATHS = r"(?:equation|align|alignat|gather|multline|eqnarray|displaymath|math)\*?"


def is_known(name: str) -> bool:
    return name in COMMANDS or name in RULES or name in SYMBOLS or bool(LOOKS.fullmatch(name))


# Commands that pull a file into a paper. One that is not followed counts as unlisted.

_GROUP = r"\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\}"
# A statement of a style file: a definition, or another command with its arguments.
_STATEMENT = re.compile(
    r"(?m)(?:^[ \t]*|(?<=[}\]]))(?:\\(?:(?:re)?newcommand|providecommand|[egx]?def)\*?\s*\{?\\(?P<name>[A-Za-z]+)\}?"
    rf"(?:\[[^\]]*\]|#\d)*\s*(?P<body>{_GROUP})|\\(?P<command>[A-Za-z]+)(?:\[[^\]]*\])?(?P<arguments>(?:{_GROUP})+))"
)
_LOADS = ("input", "RequirePackage", "usepackage", "LoadClass")


class Files:
    def __init__(self, stream: Stream, macros: Macros, omissions: list[Omission]) -> None:
        self._stream, self._macros, self._omissions = stream, macros, omissions
        self._styles: set[str] = set()

    def read(self, name: str, at: int, in_preamble: bool, is_drawn: bool) -> bool:
        """Whether the command was taken from the stream."""
        stream = self._stream
        if name in _LOADS[1:]:
            stream.optional()
            for package in self._path().split(",")[::-1]:
                self.read_style(package.strip() + (".cls" if name == "LoadClass" else ".sty"))
        elif re.fullmatch(REREADING, name) or (name == "catcode" and stream.skip("`%")):
            reason = "it changes how the source is read; do without it, or quote it under notCovered"
            self._omissions.append(Omission(at, f"\\{name}", reason, True))
        elif name in INPUTS:
            stream.optional() if name == "includestandalone" else None
            self._include(name, at, self._path(), None, in_preamble)
        elif re.fullmatch(IMPORTS, name):
            stream.skip(r"\*")
            folder = posixpath.join(stream.folder if name.startswith("sub") else "", self._path())
            self._include(name, at, self._path(), folder, in_preamble)
        else:
            self._note_if_reading(name, at, is_drawn)
            return False
        return True

    def list(self, name: str, at: int) -> None:
        path = self._path()
        try:
            file = self._stream.load(path)
            self._stream.push([Token(file.source, file.start, "pre")])
        except ClaimcheckError as error:
            self._omissions.append(Omission(at, f"\\{name}{{{path}}}", f"it was not read: {error}", True))

    def _path(self) -> str:
        stream = self._stream
        if stream.skip(r" *(?=\{)"):
            return spelled(self._macros.expanded(stream.argument())).strip('"')
        stream.skip(" *")
        tokens = []
        while stream.ahead and not stream.ahead[-1].kind and stream.ahead[-1].text not in (" ", "\\par", "}"):
            tokens.append(stream.ahead.pop())
        return spelled(self._macros.expanded(tokens)).removesuffix("\\relax")

    def _include(self, name: str, at: int, path: str, folder: str | None, in_preamble: bool) -> None:
        stream = self._stream
        found, missing = (stream.argument(), stream.argument()) if name == "InputIfFileExists" else ([], [])
        try:
            file = stream.load(path if re.search(r"\.[A-Za-z]{2,7}$", path) else f"{path}.tex", folder)
        except ClaimcheckError as error:
            stream.push(missing)
            if not (in_preamble and re.fullmatch(SUPPLIED, path)):
                self._omissions.append(Omission(at, f"\\{name}{{{path}}}", f"it was not read: {error}", True))
            return
        if name.startswith("subfile"):
            folder = posixpath.dirname(posixpath.join(stream.folder, path))
        stream.enter(file, stream.folder if folder is None else folder)
        stream.push(found)

    def _note_if_reading(self, name: str, at: int, is_drawn: bool) -> None:
        words = spelled(self._stream.ahead[:-400:-1])
        if not (found := re.match(r"\*?(?:\[(?:[^\]{}]|\{[^{}]*\})*\])?(?:\{[^{}]*\})*", words)) or is_drawn:
            return
        is_named = re.fullmatch(MAY_READ, name) and re.search(r"\{[^\s{}]+\}|^\\", words[: found.end() + 1])
        if is_named or (re.search(r"\{[^\s{}]+\.tex\}", found[0]) and name != "IfFileExists"):
            text = f"\\{name}" + next(iter(re.findall(r"\{[^\s{}]+\}", found[0])[::-1]), "")
            reason = "it may print what a file holds; use \\input, or quote it under notCovered"
            self._omissions.append(Omission(at, text, reason, True))

    def read_style(self, path: str) -> None:
        """Of a style or class file beside the paper, only what may print a number is read."""
        stream = self._stream
        if is_url(stream.files[0].name) or path in self._styles:
            return
        self._styles.add(path)
        with suppress(ClaimcheckError):
            file = stream.load(path)
            source = re.sub(r"(?<!\\)%.*", lambda comment: " " * len(comment[0]), file.source)
            # Whether an option sets a flag is not known, as in the argument of a command that is not.
            flags = dict.fromkeys(re.findall(r"\\[A-Za-z]+(?:true|false)\b", source))
            texts = ("\\DeclareOption", "{", *(one for one in flags if one in self._macros.known), "}")
            stream.push([Token(text, 0) for text in texts])
            for one in (kept := list(filter(_may_print_a_number, _STATEMENT.finditer(source))))[::-1]:
                stream.push(list(tokens_of(File("", one[0], "", file.start + one.start()))))
            if not kept:
                stream.files.remove(file)


def _may_print_a_number(statement: re.Match[str]) -> bool:
    name, text = statement["name"] or statement["command"], statement["body"] or statement["arguments"]
    if re.search(r"\\[A-Za-z]*@", text) or re.fullmatch(SETTINGS, name) or is_known(name):
        return False
    has_result = any(seen_in([Token(one, 0) for one in text], only_results=not statement["body"]))
    if not statement["body"]:
        is_nested = statement[0][:1].isspace()
        return name in _LOADS or (has_result and not is_nested and not DEFINITIONS.fullmatch(name))
    commands = re.findall(r"\\([A-Za-z]+)", text)
    is_alias = bool(re.fullmatch(r"[^A-Za-z]*", re.sub(r"\\[A-Za-z]+", "", text))) and len(commands) < 4
    return has_result or is_alias or bool({"input", "include", "csname"} & set(commands))
