"""What LaTeX's commands and environments show. Lengths, keys, colours and file names are layout, and show nothing.

Arguments are spelled one letter each: `*` a star, `p` a (trim), `m` one that is shown, and `u` a unit, which is shown
after a space. `-` is an argument and `l` an [option] that are layout. The digits of an `o`, any other [option], are
seen apart from the text. So are those of `t`, a short [title], in a paper with a list of contents; of `n`, a
citation's [note], unless it points to a page; and of `x`, an argument, and `c`, a table's columns, where they hold a
result.
"""

from claimcheck.core.markup import LOOKS, SYMBOLS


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
