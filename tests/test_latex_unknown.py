"""No number that TeX prints passes in silence. Each expectation is what pdfLaTeX prints of its paper."""

from pathlib import Path

import pytest
from helpers import write, write_claims

import claimcheck
from claimcheck.io.folders import DiskFolder
from claimcheck.posts.loading import parse_post

PART = r"\documentclass[main.tex]{subfiles}\newcommand{\unused}{0.111}\begin{document}It is 0.222.\end{document} 0.333"
FILES = {
    "part.tex": PART,
    "figure.tex": r"\documentclass{standalone}\usepackage{xcolor}\begin{document}It is 0.222.\end{document}",
    "sec/results.tex": r"It is 0.999. \input{more}",
    "sec/more.tex": "It is 0.222.",
    "sec/deep/results.tex": "It is 0.999.",
    "sec/nested.tex": r"\subimport{deep/}{results}",
    "old.tex": "It is 0.222. \\endinput It is 0.999.\nIt was 0.111.",
    "guarded.tex": "\\ifdefined\\loaded\\endinput\\fi\nIt is 0.999.",
    "numbers.sty": "\\newcommand{\\res}{0.999}\n% \\def\\res{0.111}\n\\renewcommand{\\arraystretch}{1.2}\n",
    "own.sty": "\\RequirePackage{numbers}\n\\newcommand{\\best}{\\textbf{\\res}}\n\\finaltrue\n",
    "scores.csv": "system,mrr\ndense,0.999\n",
}
RES = r"\newcommand{\res}{0.999}"
# The preamble, the body, and the decimals that a reader sees.
READ = [
    (r"\usepackage{subfiles}", r"\subfile{part} Then 0.999.", "0.222 0.333 0.999"),
    (r"\usepackage{standalone}", r"\input{figure} Then 0.999.", "0.222 0.999"),
    (r"\usepackage{import}", r"\import{sec/}{results}", "0.999 0.222"),
    (r"\usepackage{import}", r"\import{sec/}{nested} \input{sec/more}", "0.999 0.222"),
    ("", r"\InputIfFileExists{sec/more.tex}{First 0.999.}{Else 0.111.}", "0.999 0.222"),
    ("", r"\input{old}", "0.222 0.999"),
    ("", r"\input{guarded}", "0.999"),
    ("", "\\input sec/more\n\nThen 0.999.", "0.222 0.999"),
    (r"\usepackage{numbers}", r"It is \res.", "0.999"),
    (r"\newif\iffinal\usepackage{own}", r"\iffinal It is \best.\fi", "0.999"),
    (r"\usepackage{ifthen}\newif\iflong\setboolean{long}{true}", r"\iflong 0.999\else 0.111\fi", "0.999"),
    (r"\makeatletter\newif\if@old\let\cite@old\relax\makeatother", r"\if aa It is 0.999.\fi", "0.999"),
    (r"\usepackage{etoolbox}\newtoggle{long}\toggletrue{long}", r"\iftoggle{long}{0.999}{withheld}", "0.999"),
    (r"\def\version{1}", r"\ifnum\version=2 TBD\else 0.999\fi", "0.999"),
    (r"\usepackage{graphicx}", r"\rotatebox{0}{Ours}0.999", "0.999"),
    (r"\usepackage{amsmath}", r"$\underset{\text{ours}}{0.999}$", "0.999"),
    (r"\usepackage{comment}\excludecomment{draft}", "\\begin{draft}\n0.111\n\\end{draft}\nIt is 0.999.", "0.999"),
    (
        r"\usepackage{listings}\lstnewenvironment{code}{}{}",
        "\\begin{code}\n\\end{document}\n\\end{code}\nIt is 0.999.",
        "0.999",
    ),
    ("", r"\iffalse \ifx ab x\fi It was 0.111. \else It is 0.999. \fi", "0.999"),
    ("", r"\iftrue It is 0.999. \else \iffalse x\fi It was 0.111. \fi", "0.999"),
    ("", "\\if0\nIt was 0.111. { \\fi It is 0.999.", "0.999"),
    (r"\newif\iffinal\finaltrue\iffinal\def\res{0.999}\else\def\res{0.111}\fi", r"It is \res.", "0.999"),
    (r"\newif\iffinal", r"{\finaltrue}\iffinal 0.111\else 0.999\fi", "0.999"),
    (RES, r"{\renewcommand{\res}{0.222}It is \res.} It is \res.", "0.222 0.999"),
    (RES, r"\begin{center}\renewcommand{\res}{0.111}\end{center} It is \res.", "0.999"),
    (RES, r"\begingroup\def\res{0.111}\endgroup It is \res.", "0.999"),
    (r"\newcommand{\res}{0.111}", r"{\gdef\res{0.999}} It is \res.", "0.999"),
    (r"\newcommand{\res}{0.111}", r"{\global\def\res{0.999}} It is \res.", "0.999"),
    (RES + r"\edef\kept{\res}\def\res{0.111}", r"It is \kept.", "0.999"),
    (r"\expandafter\def\csname r@mrr\endcsname{0.999}\def\val#1{\csname r@#1\endcsname}", r"It is \val{mrr}.", "0.999"),
    (r"\usepackage{etoolbox}\csdef{mrr}{0.999}\newrobustcmd{\res}{0.222}", r"\csuse{mrr} and \res", "0.999 0.222"),
    (r"\NewDocumentCommand{\res}{s O{0.222} m}{#2 and #3}", r"\res*{0.999} then", "0.222 0.999"),
    (r"\makeatletter\@namedef{mrr}{0.999}\makeatother", r"It is \csname mrr\endcsname.", "0.999"),
    (r"\AtEndDocument{It is \textbf{0.999}.}", "Text.", "0.999"),
    (r"\usepackage{fancyhdr}\pagestyle{fancy}\fancyhead[L]{MRR 0.999}", "Text.", "0.999"),
    (r"\usepackage{subfig}", r"\begin{figure}\subfloat[It is 0.999.]{x}\end{figure}", "0.999"),
    (r"\usepackage{tabularray}", r"\begin{longtblr}[caption={At 0.999, all}]{ll} a & b\\\end{longtblr}", "0.999"),
    (
        r"\usepackage{tcolorbox}",
        r"\begin{tcolorbox}[boxrule=0.5pt,colback=red!2.5,opacityback=0.7,title=MRR 0.999] x\end{tcolorbox}",
        "0.999",
    ),
    (r"\usepackage{tcolorbox}\newtcolorbox{own}{arc=0.5mm,title=MRR 0.999}", r"\begin{own}x\end{own}", "0.999"),
    (r"\usepackage{listings}", "\\begin{lstlisting}[caption={MRR 0.999}]\nx\n\\end{lstlisting}", "0.999"),
    (
        r"\newtheorem{claim}{Claim}",
        r"\begin{claim}[0.99] x\end{claim}\begin{claim}[$m=0.222$]\end{claim}",
        "0.99 0.222",
    ),
    ("", r"As in \cite[who reach 0.999]{a} and \cite[p.~12]{a}.", "0.999"),
    ("", r"\section[Old 0.111]{It is 0.999}", "0.999"),
    ("", r"\begingroup\ttfamily dense\endgroup\ has 0.999.", "0.999"),
    ("", r"{\ttfamily dense \rmfamily has 0.999.} \ttfamily It has 0.222.", "0.999 0.222"),
    (r"\newenvironment{mono}{\ttfamily}{}", r"\begin{mono}x\end{mono} It has 0.999.", "0.999"),
    ("", r"\begin{tabular}{p{0.3\linewidth}@{ is 0.999 }l} a & b\end{tabular}", "0.999"),
    (r"\usepackage[scale=0.85]{geometry}\parskip=0.5em\pdfminorversion=4", r"\vskip 0.5em It is 0.999.", "0.999"),
]
UNLISTED = [
    (r"\ifdefined\pdfoutput\def\res{0.999}\else\def\res{0.111}\fi", r"It is \res.", r"\res", "rival definitions"),
    (r"\usepackage{ifthen}\ifthenelse{1=1}{\def\res{0.999}}{\def\res{0.111}}", r"\res", r"\res", "rival definitions"),
    (r"\usepackage{csvsimple}", r"\csvautotabular{scores.csv}", r"\csvautotabular{scores.csv}", "what a file holds"),
    (r"\usepackage{fancyvrb}\DefineShortVerb{\|}", "With |%d| 0.999.", r"\DefineShortVerb", "how the source is read"),
    (r"\input{generated/numbers}", "Text.", r"\input{generated/numbers}", "no such file"),
]


def paper(preamble, body):
    for name, text in FILES.items():
        write(name, text)
    return write(
        "main.tex", f"\\documentclass{{article}}\n{preamble}\n\\begin{{document}}\n{body}\n\\end{{document}}\n"
    )


@pytest.mark.parametrize(("preamble", "body", "seen"), READ)
def test_the_numbers_are_those_that_tex_prints(preamble, body, seen):
    paper(preamble, body)
    post = parse_post(Path("main.tex").read_bytes(), "main.tex", read=DiskFolder(".").read)
    numbers = [one for one in post.every_number() if not one.aside]
    assert ([one.printed.text for one in numbers], post.omissions) == (seen.split(), [])
    for one in numbers:
        assert post.source[one.offset :].startswith(one.printed.text)


@pytest.mark.parametrize(("preamble", "body", "text", "why"), UNLISTED)
def test_what_cannot_be_followed_is_unlisted_until_it_has_a_reason(preamble, body, text, why):
    paper(preamble, body)
    excused = [{"post": "main.tex", "quote": "0.111", "reason": "old"}] * ("0.111" in preamble)
    write_claims(posts=["main.tex"], notCovered=excused)
    result = claimcheck.verify(strict=True)
    assert (result.exit_code, [one.text for one in result.unlisted], why in result.warnings[0]) == (2, [text], True)
    write_claims(posts=["main.tex"], notCovered=[*excused, {"post": "main.tex", "quote": text, "reason": "generated"}])
    assert claimcheck.verify().unlisted == ()
