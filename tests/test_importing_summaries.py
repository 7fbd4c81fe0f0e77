"""Summary files, and the scores that a file only implies."""

import json

import pytest
from helpers import by_hash, files_here, read, read_json, scores_of, write, write_claims, write_run

import claimcheck

ASR = "model,wer,latency_ms,clips\nsmall,0.152,120.5,40\nlarge,0.1,480.25,40\n"


def recorded():
    return {
        path[5:-5]: {name: one["value"] for name, one in read_json(path)["measurements"].items()}
        for path in files_here()
        if path.startswith("runs/") and path.endswith(".json")
    }


@pytest.mark.parametrize(
    "text",
    [
        "system,f1,acc\na,0.51,0.61\nb,0.72,0.82\n",
        ",f1,acc\na,0.51,0.61\nb,0.72,0.82\n",
        "\ufeffModel;f1;acc\r\na;0,51;61%\r\nb;0,72;82%\r\n",
        "metric,a,b\nf1,0.51,0.72\nacc,0.61,0.82\n",
        "system,metric,value\na,f1,0.51\na,acc,0.61\nb,f1,0.72\nb,acc,0.82\n",
        '{"a": {"f1": 0.51, "acc": 0.61}, "b": {"f1": 0.72, "acc": 0.82}}',
        '{"f1": {"a": 0.51, "b": 0.72}, "acc": {"a": 0.61, "b": 0.82}}',
        '{"version": "1.0.2", "config": {"lr": 0.1}, '
        '"results": [{"name": "a", "f1": 0.51, "acc": 0.61}, '
        '{"name": "b", "f1": 0.72, "acc": 0.82}]}',
    ],
)
def test_each_layout_gives_a_run_for_each_system(text):
    claimcheck.import_results(write("f", text), "s", format="summary")
    assert recorded() == {"s-a": {"f1": 0.51, "acc": 0.61}, "s-b": {"f1": 0.72, "acc": 0.82}}


def test_statistics_are_no_systems():
    claimcheck.import_results(write("f", "metric,mean,std\nf1,0.51,0.02\nacc,0.61,0.03\n"), "s")
    assert recorded() == {"s": {"f1.mean": 0.51, "f1.std": 0.02, "acc.mean": 0.61, "acc.std": 0.03}}


def test_other_keys_go_into_the_name_and_files_are_named_by_their_paths():
    claimcheck.import_results(
        write("f", "dataset,model,k,f1\nx,a,1,0.5 ± 0.1\nx,a,5,0.6 ± 0.2\nx,b,1,0.7 ± 0.3\n"), "s"
    )
    assert recorded()["s-a"] == {"k=1.f1": 0.5, "k=1.f1 ±": 0.1, "k=5.f1": 0.6, "k=5.f1 ±": 0.2}
    for name, f1 in (("svm", 0.7), ("mlp", 0.8)):
        write(f"out/{name}/metrics.json", json.dumps({"train": {"f1": 0.9}, "test": {"f1": f1}}))
    claimcheck.import_results("out/*/metrics.json", "t", format="summary")
    assert recorded()["t-svm"] == {"train.f1": 0.9, "test.f1": 0.7}


def test_claims_on_a_summary_are_good_to_its_digits(cli):
    assert (
        "wrote runs/asr-large.json: 3 recorded figures" in cli("import", str(write("f.csv", ASR)), "--name", "asr").out
    )
    assert read_json("runs/asr-large.json")["measurements"]["wer"] == {"value": 0.1, "decimals": 3}
    small, pair = {"run": "asr-small", "measurement": "wer"}, {"a": "asr-small", "b": "asr-large", "measurement": "wer"}
    cases = [
        *((small, "value", one) for one in ("15.2%", "0.15", "0.153", "0.1523")),
        # 0.152 − 0.100, each good to 0.0005; and 480.25 / 120.50.
        *((pair, "drop", one) for one in ("5.2 points", "5.3 points", "5.4 points")),
        *((pair | {"measurement": "latency_ms"}, "ratio", one) for one in ("3.99×", "4.1×")),
        (small | {"measurement": "latency_ms"}, "value", "0.12 s"),
        *((small | {"among": ["asr-large"]}, "rank", one) for one in ("2", "1")),
        (pair, "p", "0.5"),
    ]
    write_claims(*(claim | {"published": {key: number}} for claim, key, number in cases))
    checks = claimcheck.verify().checks
    assert " ".join(one.status for one in checks) == "ok ok fail error ok ok fail ok fail ok ok fail error"
    assert "the run records 0.152, which has too few digits to confirm 0.1523" in checks[3].detail
    assert cli("verify").out.endswith("; of the ok, 0 recomputed, 7 recorded, 0 only consistent\n")
    assert [cli(*words).code for words in (["show"], ["show", "asr-small"], ["pin"])] == [0, 0, 0]
    assert "Traceback" not in cli("doctor").all + cli("report", "-o", "page.html").all
    assert "asr-small" in read("page.html")
    assert "has only recorded figures; import its" in cli("power", "asr-small").err
    assert "has only recorded figures, and no queries to pair" in cli("diff", "asr-small", "asr-large").err


@pytest.mark.parametrize("summary_first", [True, False])
def test_a_summary_and_scores_share_a_run(summary_first):
    files = [write("summary.json", '{"accuracy": 0.5, "size_mb": 40}'), write("items.csv", "id,hit\nq1,1\nq2,0\n")]
    for file in files if summary_first else files[::-1]:
        claimcheck.import_results(file, "s")
    assert (recorded(), scores_of("s", "hit")) == ({"s": {"accuracy": 0.5, "size_mb": 40}}, by_hash({"q1": 1, "q2": 0}))
    with pytest.raises(claimcheck.ClaimcheckError, match="already has the measurement 'accuracy'; use --force"):
        claimcheck.import_results(write("summary.json", '{"accuracy": 0.6, "size_mb": 40}'), "s")


def test_a_file_that_reads_as_queries_still_does(cli):
    done = cli("import", str(write("f.json", '{"bm25": {"mrr": 0.51}, "dense": {"mrr": 0.72}}')), "--name", "s")
    assert ("2 queries" in done.out, "look like systems or metrics; --from summary" in done.err) == (True, True)
    write("g.json", '{"q1": {"mrr": 0.51}, "q2": {"mrr": 0.72}}')
    assert "summary" not in cli("import", "g.json", "--name", "t").err


@pytest.mark.parametrize(
    ("text", "flags", "message"),
    [
        ("question,f1\nwho is he,0.5\nwhat is it,0.7\n", [], "if its lines are systems, use --from summary"),
        ("model,f1\na,0.5\na,0.7\n", ["--from", "summary"], "holds no figures that a name tells apart"),
        (ASR, ["--from", "summary", "--label", "model"], "leave out the option 'labels'"),
        (ASR, ["--from", "summary", "--metric", "were"], "no figure 'were' for --metric; did you mean 'wer'?"),
        ("id,pred,gold\n1,a,a\n", ["--match", "pred", "golden"], "no column 'golden' for --match"),
        ("id,rank\n1,first\n", ["--rank", "rank"], "f:2: 'first' in the column 'rank' is not a number"),
    ],
)
def test_a_refusal_changes_nothing(cli, text, flags, message):
    write("f", text), write_run("s", [1])
    before, done = files_here(), cli("import", "f", "--name", "s", *flags)
    assert (done.code, message in done.err, files_here()) == (2, True, before), done.err


def test_match_gives_accuracy(cli):
    write("f.csv", "id,said,truth\na,Paris,paris \nb,3.0,3\nc,,x\nd,7,8\ne,x,\n")
    assert cli("import", "f.csv", "--name", "s", "--match", "said", "truth").code == 0
    assert scores_of("s", "accuracy") == by_hash({"a": 1, "b": 1, "c": 0, "d": 0, "e": None})
    assert "aris" not in read("runs/s.json")


def test_a_rank_gives_mrr_and_hits_and_a_miss_scores_0(cli):
    write("f.csv", "id,pos\na,1\nb,4\nc,\nd,-1\ne,0\nf,20\n")
    assert (
        "'pos' is 0 in 1 record, which is read as not found"
        in cli("import", "f.csv", "--name", "s", "--rank", "pos").err
    )
    assert list(read_json("runs/s.json")["rows"]["core"]["scores"]) == ["hit@1", "hit@10", "hit@3", "hit@5", "mrr"]
    assert scores_of("s", "mrr") == by_hash({"a": 1, "b": 0.25, "c": 0, "d": 0, "e": 0, "f": 0.05})
    saved = claimcheck.import_results("f.csv", "t", rank="pos", metrics=["hit@20"]).runs[0].metrics
    assert [(one.metric, one.mean) for one in saved] == [("hit@20", 0.5)]


def test_force_names_the_figures_that_it_keeps(cli):
    write("t.csv", "model,seed,fit_s\nowl,0,1.5\nowl,1,2.5\nlark,0,3.5\nlark,1,4.5\n")
    assert cli("import", "t.csv", "--name", "d", "--split", "model").code == 0
    write("t.csv", "model,seed,fit_s\nowl,1,2.6\nowl,2,2.7\nlark,1,3.6\nlark,2,4.6\n")
    done = cli("import", "t.csv", "--name", "d", "--split", "model", "--force")
    assert "'d-owl' keeps 1 figure from before, which these files do not give: seed=0.fit_s" in done.err
