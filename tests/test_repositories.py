"""`audit` and `verify` from one link. Every server is on the loopback interface, and is started by its test."""

import json
import shutil
import stat
import tempfile
import threading
import zipfile
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from helpers import POST, edit, files_here, post_claims, read, write, write_claims
from markdown_it import MarkdownIt

import claimcheck
from claimcheck import limits
from claimcheck.io import repositories, web

# The means are 0.4125 and 0.6375.
SCORES = {"sparse": [0.1, 0.35, 0.5, 0.7], "fused": [0.4, 0.55, 0.7, 0.9]}
TABLE = "| system | recall |\n|---|---|\n| sparse | 0.4125 |\n| fused | 0.6375 |\n"


@pytest.fixture(autouse=True)
def site(tmp_path, monkeypatch):
    """The address of the folder `site`, which also stands in for GitHub. No scratch copy may outlast a test."""

    class Quiet(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            pass

    for name in ("site", "scratch"):
        Path(name).mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "scratch"))
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Quiet, directory=tmp_path / "site")) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setattr(repositories, "GITHUB", url := f"http://127.0.0.1:{server.server_port}")
        yield url
        server.shutdown()
    assert list((tmp_path / "scratch").iterdir()) == []


@pytest.fixture
def study():
    for name, scores in SCORES.items():
        write(f"study/out/{name}.csv", "id,recall\n" + "".join(f"q{at},{one}\n" for at, one in enumerate(scores)))
    write("study/out/broken.json", '{"recall": ')
    write("study/README.md", f"# Search\n\n{TABLE}")
    write("study/docs/my notes.md", "The recall of fused is 0.6475.\n")
    write("study/docs/setup.md", "Install version 2 and run it.\n")
    write("study/CHANGELOG.md", "The recall of fused is 0.5125.\n")
    write("study/node_modules/other/README.md", "The recall of fused is 0.1125.\n")


def pack(name="site/study"):
    return shutil.make_archive(name, "zip", ".", "study")


def test_a_folder_a_zip_and_its_links_give_the_same(cli, site, study):
    pack("site/owner/study/archive/HEAD")
    local, before = pack(), files_here()
    done = cli("audit", "study", "--json")
    assert (done.code, done.json["post"], done.json["posts"]) == (1, "README.md", ["README.md", "docs/my notes.md"])
    assert [(one["post"], one["line"], one["status"], one["computed"]) for one in done.json["checks"]] == [
        ("README.md", 5, "ok", pytest.approx(0.4125)),
        ("README.md", 6, "ok", pytest.approx(0.6375)),
        ("docs/my notes.md", 1, "fail", pytest.approx(0.6375)),
    ]
    assert [one["file"] for one in done.json["files"]] == ["out/fused.csv", "out/sparse.csv"]
    assert [one.partition(":")[0] for one in done.json["passedOver"]] == ["out/broken.json"]
    links = [f"{site}/study.zip?token=x", "https://github.com/owner/study", "https://www.github.com/owner/study.git/"]
    for where in (Path("study").resolve(), local, *links):
        assert cli("audit", where, "--json") == done
    assert files_here() == before


@pytest.mark.parametrize(
    ("link", "posts"),
    [
        ("github.com/owner/study/blob/try/this/README.md#results", ["README.md"]),
        ("github.com/owner/study/blob/try/this/docs/my%20notes.md?plain=1", ["docs/my notes.md"]),
        ("raw.githubusercontent.com/owner/study/refs/heads/try/this/CHANGELOG.md", ["CHANGELOG.md"]),
        ("github.com/owner/study/tree/try/this/docs/", ["docs/my notes.md"]),
        ("github.com/owner/study/tree/try/this", ["README.md", "docs/my notes.md"]),
    ],
)
def test_a_link_into_a_repository_audits_that_part_against_its_files(study, link, posts):
    pack("site/owner/study/archive/try/this")
    result = claimcheck.audit(f"https://{link}")
    assert (list(result.posts), [one.file for one in result.files]) == (posts, ["out/fused.csv", "out/sparse.csv"])


@pytest.mark.parametrize(
    ("link", "message"),
    [
        ("owner/other", "owner/other: not found; check the address and that it is public"),
        ("owner/study/blob/HEAD/gone.md", "the repository has no 'gone.md'"),
        ("owner/study/tree/HEAD/../..", "the repository has no '../..'"),
        ("owner/study/blob/HEAD/out/fused.csv", "this is not a post"),
        ("owner/study/tree/HEAD/out", "found no post that prints results"),
        ("owner/study/pull/3", "give the address of a repository"),
    ],
)
def test_a_link_that_leads_to_no_post(cli, study, link, message):
    pack("site/owner/study/archive/HEAD")
    done = cli("audit", f"https://github.com/{link}")
    assert (done.code, message in done.err) == (2, True), done.err


def test_a_page_on_the_web_is_held_against_the_files_named(cli, site, study):
    write("site/blog/index.html", "<!doctype html><p>The recall of fused is 0.6375.</p>")
    done = cli("audit", f"{site}/blog/", "study/out", "--json")
    assert (done.code, done.json["post"], done.json["bases"]["recomputed"]) == (0, "index.html", 1)
    assert "hush" not in cli("audit", site.replace("//", "//me:hush@") + "/gone.zip?key=hush").all


def test_a_claims_file_is_pointed_out(cli, study):
    assert "stronger check" not in cli("audit", "study").err
    write("study/docs/claims.json", "{}")
    assert "there is a docs/claims.json: 'claimcheck verify' is the stronger check" in cli("audit", pack()).err
    assert "there is a study/docs/claims.json" in cli("audit", "study/docs/my notes.md").err


def test_a_paper_is_one_post_and_what_it_lacks_is_noted(cli, study):
    write("study/paper/main.tex", "\\begin{document}\\input{results}\n\\input{lost}\\end{document}")
    write("study/paper/results.tex", "The recall of sparse is 0.4125.")
    result = claimcheck.audit(pack())
    assert result.posts == ("README.md", "docs/my notes.md", "paper/main.tex")
    assert (result.checks[-1].post, result.checks[-1].status) == ("paper/results.tex", "ok")
    assert result.notes == claimcheck.audit("study").notes
    assert "paper/main.tex:2: '\\input{lost}' is not checked, since it was not read: paper/lost.tex" in result.notes[0]


def test_copies_of_a_post_are_not_posts(cli, study):
    write("study/README.html", "<p>The recall of fused is 0.6375.</p>")
    for _ in range(2):
        assert cli("audit", "study", "-o", "study/a.html", "--json").json["posts"] == ["README.md", "docs/my notes.md"]
    assert "Audit of Search" in read("study/a.html")
    assert "is no audit page; write to another" in cli("audit", "study", "-o", "study/README.html").err
    assert "end the name in .html" in cli("audit", "study", "-o", "a.pdf").err


def test_a_post_about_something_else_is_left_out_and_named(study):
    write("study/survey.md", "Pay rose from $10.50 to $12.60, by 35%.")
    result = claimcheck.audit("study")
    assert result.posts == ("README.md", "docs/my notes.md")
    assert "left out, since no number there was bound to the files: survey.md" in result.notes[0]
    shutil.rmtree("study/out")
    assert [one.post for one in claimcheck.audit("study").findings if "35%" in one.summary] == ["survey.md"]


def test_posts_past_the_limit_are_named(cli, study):
    for at in range(19):
        write(f"study/old/runs/{at:02}.md", "The recall of fused is 0.6375.")
    done = cli("audit", "study")
    assert "in 20 posts" in done.out
    assert "1 post past the limit on a folder, and not audited: old/runs/18.md" in done.err


@pytest.mark.parametrize(
    ("module", "name", "message"),
    [
        (limits, "DOWNLOAD_BYTES", "study.zip: larger than the limit"),
        (limits, "UNPACKED_BYTES", "study.zip, unpacked: larger than the limit"),
        (limits, "ZIP_FILES", "holds more than the limit of 5 files"),
    ],
)
def test_the_limits_hold(cli, site, study, monkeypatch, module, name, message):
    pack()
    monkeypatch.setattr(module, name, 5)
    done = cli("audit", f"{site}/study.zip")
    assert (done.code, message in done.err) == (2, True), done.err


def test_nothing_is_unpacked_or_read_outside(cli, study, tmp_path):
    write("private.md", "The recall of fused is 0.9999.")
    Path("study/linked.md").symlink_to(tmp_path / "private.md")
    assert "linked.md" not in claimcheck.audit("study").posts
    Path("study/linked.md").unlink()
    with zipfile.ZipFile(pack(), "a") as archive:
        link = zipfile.ZipInfo("study/linked.md")
        link.external_attr = stat.S_IFLNK << 16
        archive.writestr(link, "../../../private.md")
        archive.writestr("study/README.md/under.csv", "id,recall")
    result = claimcheck.audit("site/study.zip")
    assert ("linked.md" in result.posts, "under.csv: cannot be unpacked" in result.passed_over[-1]) == (False, True)
    for name in ("../stray.md", (tmp_path / "scratch/stray.md").as_posix()):
        with zipfile.ZipFile(pack(), "a") as archive:
            archive.writestr(name, "text")
        assert "stray.md' would lie outside the zip" in cli("audit", "site/study.zip").err


def test_a_damaged_zip(cli, site, study):
    write("site/cut.zip", Path(pack()).read_bytes()[:300])
    assert "cut.zip: cannot be read" in cli("audit", f"{site}/cut.zip").err


@pytest.fixture
def claimed(two_runs):
    write("post.md", POST)
    write_claims(*post_claims())
    body = MarkdownIt("commonmark").enable("table").render(POST)
    write("saved.html", f"<!doctype html><nav>12 posts</nav><article>{body}</article><footer>3 comments</footer>")


def test_a_saved_page_is_checked_in_place_of_its_source(cli, claimed):
    assert cli("verify", "--strict", "--post", "saved.html").code == 0
    edit("saved.html", "0.544", "0.554")
    done = cli("verify", "--post", "saved.html", "--json")
    wrong = [(one["post"], one["published"]) for one in done.json["checks"] if one["status"] != "ok"]
    assert (done.code, wrong, cli("verify").code) == (1, [("saved.html", "0.554")], 0)
    assert "this is a post" in cli("report", "--post", "saved.html", "-o", "saved.html").err


def test_a_saved_page_is_taken_for_the_post_with_its_wording(cli, claimed):
    write("other.md", "A short note about something else.")
    write_claims(*post_claims(), posts=["other.md"])
    edit("saved.html", "0.544", "0.554")
    done = cli("verify", "--post", "saved.html")
    assert (done.code, "FAIL  saved.html:" in done.out) == (1, True)


def test_a_saved_page_must_say_which_of_several_posts_it_is(cli, claimed):
    write("other.md", POST)
    write_claims(*post_claims(), *post_claims("other.md"))
    edit("saved.html", "0.544", "0.554")
    assert "say which this is, as --post post.md=saved.html" in cli("verify", "--post", "saved.html").err
    assert cli("verify", "--post", "other.md=saved.html").code == 1
    assert "did you mean 'other.md'?" in cli("verify", "--post", "others.md=saved.html").err


def test_verify_finds_the_claims_beside_an_audit_page(cli, site, claimed):
    cli("report", "-o", "audit.html")
    for name, data in files_here().items():
        write(f"site/blog/{name}", data)
    assert [cli("verify", where).code for where in ("audit.html", f"{site}/blog/audit.html#c0--diff")] == [0, 0]
    edit("site/blog/post.md", "0.544", "0.554")
    assert cli("verify", f"{site}/blog/audit.html").code == 1
    assert "this is a post; give the address" in cli("verify", f"{site}/blog/saved.html").err
    Path("site/blog/claims.json").unlink()
    assert "blog/claims.json: not found" in cli("verify", f"{site}/blog/audit.html").err


def test_a_glob_works_in_a_link_to_github_and_at_no_other_address(monkeypatch, site, study):
    claim = {"quote": "fused is {value}", "query": "select avg(recall) from t where _file like '%fused%'"}
    write("study/blog/post.md", "Recall of fused is 0.6375")
    write(
        "study/blog/claims.json",
        json.dumps({"format": 1, "posts": ["post.md"], "data": {"t": "out/*.csv"}, "claims": [claim]}),
    )
    shutil.copytree("study/out", "study/blog/out")
    shutil.copytree("study", "site/raw/owner/study/main")
    pack("site/owner/study/archive/main")
    (check,) = claimcheck.verify(f"{site}/raw/owner/study/main/blog").checks
    assert (check.status, "out/*.csv: a folder on the web cannot be listed" in check.detail) == ("error", True)
    fetch = web.fetch

    def from_the_stand_in(url, _, *rest):
        url = url.replace("https://raw.githubusercontent.com", f"{site}/raw")
        assert url.startswith(site)
        return fetch(url, web.origin_of(site), *rest)

    monkeypatch.setattr(web, "fetch", from_the_stand_in)
    (check,) = claimcheck.verify("https://github.com/owner/study/tree/main/blog").checks
    assert (check.status, check.files) == ("ok", ("out/fused.csv", "out/sparse.csv"))


def test_a_link_to_a_tag_does_not_fetch_the_branch_of_that_name(study):
    pack("site/owner/study/archive/refs/tags/v1")
    edit("study/README.md", "0.4125", "0.5125")
    pack("site/owner/study/archive/v1")
    link = "https://raw.githubusercontent.com/owner/study/refs/tags/v1/README.md"
    assert claimcheck.audit(link).counts.ok == 2


@pytest.mark.parametrize(
    ("name", "text", "said"),
    [
        (".gitattributes", "# results\nout/big export-ignore\n", "leaves out what is marked export-ignore (out/big)"),
        (".gitattributes", "*.jsonl filter=lfs -text\n", "may hold only pointers to what is in Git LFS (*.jsonl)"),
        (".gitmodules", '[submodule "d"]\n\tpath = data\n', "has no submodules (data)"),
    ],
)
def test_what_a_zip_may_lack_is_said(study, name, text, said):
    write(f"study/{name}", text)
    assert f"results may be missing, as the zip {said}; clone it" in claimcheck.audit(pack()).notes[-1]
    query = {"query": "select count(*) from items", "published": {"value": "8"}}
    write("study/claims.json", json.dumps({"format": 1, "data": {"items": "out/*.csv"}, "claims": [query]}))
    assert said in claimcheck.verify(pack()).warnings[0]


@pytest.mark.parametrize("is_packed", [False, True])
def test_a_readme_that_is_a_link_is_followed_inside_and_named_outside(study, is_packed):
    def audited(target):
        if not is_packed:
            Path("study/README.md").unlink(missing_ok=True)
            Path("study/README.md").symlink_to(target)
            return claimcheck.audit("study")
        with zipfile.ZipFile(packed := pack(), "a") as archive:
            link = zipfile.ZipInfo("study/README.md")
            link.external_attr = (stat.S_IFLNK | 0o777) << 16
            archive.writestr(link, target)
        return claimcheck.audit(packed)

    shutil.copy("study/README.md", "outside.md")
    Path("study/README.md").rename("study/docs/zebra.md")
    assert audited("docs/zebra.md").posts == ("docs/zebra.md", "docs/my notes.md")
    result = audited("../outside.md")
    assert any(one.startswith("README.md") and "link" in one for one in (*result.notes, *result.passed_over))
