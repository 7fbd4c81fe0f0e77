"""A stranger's folder, zip or site. Every server here is on the loopback interface, and is started by its test."""

import gzip
import os
import random
import shutil
import threading
import time
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from helpers import files_here, read, write, write_claims, write_run

from claimcheck import limits
from claimcheck.errors import ClaimcheckError
from claimcheck.io import web
from claimcheck.io.files import decode_exactly

CLAIM = {"run": "r", "quote": "is {value}", "published": {"value": "0.75"}}


@pytest.fixture
def serve():
    servers = []

    def start(pages):
        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                server.asked.append(self.path)
                page = pages.get(self.path.lstrip("/"), 404)
                if callable(page):
                    return page(self)
                self.send_response(page if isinstance(page, int) else 302 if isinstance(page, str) else 200)
                if isinstance(page, str):
                    self.send_header("Location", page)
                self.end_headers()
                self.wfile.write(page if isinstance(page, bytes) else b"")

            def log_message(self, *_):
                pass

        server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        server.asked, server.url = [], f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        servers.append(server)
        return server

    yield start
    for server in servers:
        server.shutdown()
        server.server_close()


def project(**claim):
    write_run("r", [0.5, 1])
    write_run("unused", [0])
    write("post.md", "It is 0.75")
    write_claims(CLAIM | {"post": "post.md"} | claim)
    return files_here()


@pytest.mark.parametrize("ending", ["/p", "/p/", "/p/claims.json"])
def test_a_url_fetches_just_what_the_claims_name(cli, serve, ending):
    server = serve({f"p/{name}": data for name, data in project().items()})
    assert cli("verify", server.url + ending, "--strict").code == 0
    assert sorted(server.asked) == ["/p/claims.json", "/p/post.md", "/p/runs/r.json"]


def test_other_commands_read_a_url_and_a_zip(cli, serve):
    url = serve(project()).url
    for where in (url, shutil.make_archive("../bundle", "zip")):
        for words in (
            ["diff", "r", "r", "--runs", where],
            ["show", "--runs", where],
            ["doctor", where],
            ["report", where, "-o", "a.md"],
        ):
            done = cli(*words)
            assert (done.code, "FAIL  " in done.out) == (0, False), done.all
    assert "only a claims file on disk" in cli("fix", url).err


def test_a_post_is_fetched_only_on_request(cli, serve):
    pages = {"live": b"<html><article>It is 0.85</article>"}
    server = serve(pages)
    pages |= project(post=f"{server.url}/live")
    assert (cli("verify", server.url).code, "/live" in server.asked) == (0, False)
    assert cli("verify", server.url, "--fetch-posts").code == 1


def test_a_private_address_that_was_not_typed_is_refused(cli, serve):
    other = serve({"secret": b"It is 0.75"})
    pages = project(post=f"{other.url}/secret")
    for where in (serve(pages).url, "."):
        assert "private address that you did not type" in cli("verify", where, "--fetch-posts").out
    assert "private address" in cli("verify", serve({"claims.json": f"{other.url}/secret"}).url).err
    assert other.asked == []


@pytest.mark.parametrize(
    "address", ["10.0.0.1", "127.0.0.2", "::1", "::ffff:10.0.0.1", "fe80::1", "100.64.0.1", "0.0.0.0", "64:ff9b::a00:1"]
)
def test_which_addresses_are_private(address):
    assert not web.is_public(address)


def drip(handler):
    handler.send_response(200)
    handler.end_headers()
    for _ in range(40):
        try:
            handler.wfile.write(b" ")
        except OSError:
            return
        time.sleep(0.05)


@pytest.mark.parametrize(
    ("page", "message"),
    [
        (404, "not found (HTTP 404)"),
        (403, "needs a login"),
        (503, "HTTP 503"),
        (b"<!doctype html><form>Sign in", "this is a web page, not JSON"),
        (b"version https://git-lfs.github.com/spec/v1\noid sha256:1", "Git LFS pointer"),
        ("/claims.json", "more than 5 redirects"),
        ("file:///claims.json", "only http and https"),
        (drip, "timed out"),
        (b" " * 5000, "larger than the limit"),
    ],
)
def test_each_failure_has_its_message(cli, serve, monkeypatch, page, message):
    monkeypatch.setattr(limits, "DOWNLOAD_SECONDS", 0.5 if page is drip else 60)
    monkeypatch.setattr(limits, "DOWNLOAD_BYTES", 4000)
    done = cli("verify", serve({"claims.json": page}).url)
    assert (done.code, message in done.err) == (2, True), done.err


@pytest.mark.parametrize(
    ("page", "raw"),
    [("o/r/blob/main/x/claims.json", "o/r/main/x/claims.json"), ("o/r/tree/v1/x", "o/r/v1/x"), ("o/r", "o/r/HEAD")],
)
def test_a_github_page_becomes_its_raw_address(page, raw):
    assert web.raw_url(f"https://github.com/{page}") == f"https://raw.githubusercontent.com/{raw}"


@pytest.mark.parametrize("top", ["", "study-main/"])
def test_a_zip(cli, top):
    with zipfile.ZipFile(Path("..") / "b.zip", "w") as archive:
        for name, data in project().items():
            archive.writestr(top + name, data)
    assert cli("verify", "../b.zip", "--strict").code == 0


def test_a_zip_that_unpacks_to_too_much(cli, monkeypatch):
    with zipfile.ZipFile("b.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("claims.json", " " * 3_000_000)
    monkeypatch.setattr(limits, "UNPACKED_BYTES", 2 * limits.MIB)
    assert "b.zip, unpacked: larger than the limit of 2 MiB" in cli("verify", "b.zip").err


@pytest.mark.parametrize("field", ["post", "run"])
@pytest.mark.parametrize("way", ["parent", "absolute", "link"])
def test_nothing_outside_the_folder_is_read(cli, serve, field, way):
    project()
    target = {"post": "post.md", "run": "runs/r.json"}[field]
    name = {"parent": f"../{target}", "absolute": str(Path(target).resolve()), "link": f"link{Path(target).suffix}"}[
        way
    ]
    write_claims(CLAIM | {"post": "post.md", field: name})
    for one in ("claims.json", "post.md", "runs/r.json"):
        write(f"inner/{one}", read(one))
    if way == "link":
        if os.name != "posix":
            pytest.skip("links need privileges here")
        Path("inner", name).symlink_to(Path(target).resolve())
    sources = (
        ["inner"]
        if way == "link"
        else ["inner", shutil.make_archive("b", "zip", "inner"), f"{serve(files_here()).url}/inner"]
    )
    for where in sources:
        done = cli("verify", where)
        assert (done.code, "lies outside the claims file's folder" in done.out) == (2, True), done.all
    assert cli("verify", "inner", "--root", ".").code == 0


def test_the_typed_query_goes_with_each_file_and_into_no_message(cli, serve):
    pages = {f"{name}?key=secret": data for name, data in project().items()}
    assert cli("verify", f"{serve(pages).url}/claims.json?key=secret").code == 0
    del pages["post.md?key=secret"]
    result = cli("verify", f"{serve(pages).url}/?key=secret")
    assert ("post.md: not found" in result.out, "secret" in result.out + result.err) == (True, False)


def test_a_compressed_answer_is_unpacked_within_the_limit(serve):
    def packed(coding):
        def answer(handler):
            handler.send_response(200)
            handler.send_header("Content-Encoding", coding)
            handler.end_headers()
            handler.wfile.write(gzip.compress(b"a" * 5000))

        return answer

    url = serve({"gzip": packed("gzip"), "br": packed("br")}).url
    assert web.fetch_typed(f"{url}/gzip") == b"a" * 5000
    with pytest.raises(ClaimcheckError, match="larger than the limit"):
        web.fetch_typed(f"{url}/gzip", 1000)
    with pytest.raises(ClaimcheckError, match="compressed as 'br'; download it"):
        web.fetch_typed(f"{url}/br")


def test_valid_utf8_is_always_read_as_utf8():
    dice = random.Random(0)
    pieces = ["a", "0.5", ",", "\n", " ", "−", "é", "Ã©", "±", "日本", "🔻", "\x1b[0m", "+AGE-", "GIF89a", "\ufeff"]
    pieces += ['<meta charset="windows-1252">', "# coding: cp1252\n"]
    texts = ["".join(dice.choices(pieces, k=dice.choice([1, 2, 5, 40]))) for _ in range(500)]
    for text in [*texts, "", "a" * 300_000 + "−"]:
        found, encoding = decode_exactly(text.encode(), "f")
        assert (found, encoding == "utf-8" or text.isascii()) == (text, True)


WIDE = ["utf-16le", "utf-16be", "utf-32le", "utf-32be"]


@pytest.mark.parametrize("encoding", WIDE)
def test_wide_text_without_its_mark_is_refused(encoding):
    with pytest.raises(ClaimcheckError, match=r"f: this is not a text file, .*; save it as UTF-8"):
        decode_exactly("It scores 0.75.".encode(encoding), "f")


@pytest.mark.parametrize(
    ("encoding", "mark"), [("utf-8", ""), ("cp1252", ""), *((one, "\ufeff") for one in ("utf-8", *WIDE))]
)
def test_text_encodes_to_the_bytes_that_it_came_from(encoding, mark):
    text = mark + "The café scores 0.75 ± 0.02 on these queries.\r\n"
    assert decode_exactly(text.encode(encoding), "f") == (text, encoding)


@pytest.mark.parametrize("number", ["−0.75", "≥0.75", "0.75↓", "0.75×", "0.75 µs"])
def test_a_stray_byte_lets_no_garbled_number_pass(cli, number):
    project()
    write("post.md", f"It is {number}\n".encode() + b"caf\xe9 au lait")
    result = cli("verify")
    assert (result.code, "is in a form that is not read" in result.out) == (2, True)


@pytest.mark.parametrize("start", ["“0.5” and 0.25", "\ufeff0.5 and 0.25"])
def test_bytes_that_fit_no_encoding_are_an_error_at_their_line(start):
    with pytest.raises(ClaimcheckError, match=r"f:2: .* mixes encodings"):
        decode_exactly(f"{start}\n".encode() + b"caf\xe9", "f")
