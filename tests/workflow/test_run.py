"""`sinepost run` on a ready cohort: reviewing its results, and surviving interruption."""

import os
import random
import shutil
import signal
import subprocess
import sys
import time

import pandas as pd
import psutil
import pytest
from cohorts import small_cohort, validate
from studies import artifacts, call, command, edit_study, write_study

import sinepost
from sinepost.workflow.files import checksum

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs signals and limits")


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    study = write_study(tmp_path_factory.mktemp("a study"))
    call("sinepost", "run", study, "--cores", 2)
    return study


@pytest.fixture
def study(finished, tmp_path):
    return shutil.copytree(finished.parent, tmp_path / "copy") / finished.name


def results(study):
    return study.parent / "results" / "visits"


def states(study):
    lines = call("sinepost", "status", study).stdout.splitlines()
    return {line.split()[0]: " ".join(line.split()[1:]) for line in lines}


def test_the_api_in_memory_gives_what_the_workflow_does(study):
    from_files, in_memory = sinepost.run(study), validate(small_cohort())

    for table in ("predictions", "performance", "pooled", "choices", "apparent", "flow"):
        ours = getattr(in_memory, table).reset_index(drop=True)
        pd.testing.assert_frame_equal(getattr(from_files, table), ours)
    named_by_a_study = {"name", "provenance"}
    assert from_files.model.model_dump(exclude=named_by_a_study) == in_memory.model.model_dump(
        exclude=named_by_a_study
    )
    with pytest.raises(sinepost.InputError, match="makes no compare/comparison"):
        from_files.table("compare/comparison")


def test_shuffled_rows_one_core_and_shards_change_no_result(finished, tmp_path):
    study = write_study(tmp_path, small_cohort().sample(frac=1, random_state=1))

    said = call("sinepost", "run", study, "--cores", 1, "--", "--config", "shards=2")

    ours, theirs = artifacts(results(study)), artifacts(results(finished))
    before, after = (checksum(path.parent / "visits.csv").encode() for path in (finished, study))
    # The input's checksum differs, and with it those of the files that give it.
    compared = [
        name
        for name in theirs
        if not name.startswith(("runs/", "keep/")) and not name.endswith("manifest.json")
    ]
    compared.remove("cohort/background.parquet")  # where each row is in the file
    assert [name for name in compared if ours[name].replace(after, before) != theirs[name]] == []
    assert said.stdout.count(" 0 new fits") == 4  # the shards had made them all


def test_a_rerun_keeps_the_earlier_answer(study):
    [first] = (results(study) / "runs").iterdir()
    before = artifacts(first)
    edit_study(study, title="Another title")

    said = call("sinepost", "run", study)

    assert "fits" not in said.stdout
    assert len(list((results(study) / "runs").iterdir())) == 2
    assert artifacts(first) == before
    assert {"report.html", "model/model.json", "pool/pooled.csv"} < set(before)


def test_an_input_replaced_by_an_older_file_is_noticed_without_snakemakes_records(study):
    shutil.rmtree(study.parent / ".snakemake")
    cohort = study.parent / "visits.csv"
    small_cohort(seed=1).to_csv(cohort, index=False)
    os.utime(cohort, (0, 0))

    assert "rule cohort" in call("sinepost", "run", study, "--", "--dry-run").stdout
    assert states(study)["cohort"] == "stale visits.csv has changed"


def test_status_names_the_setting_and_what_follows_from_it(study):
    edit_study(study, narrow={"keep": 2})

    found = states(study)

    assert found["eliminate"] == "done"
    assert found["narrow"] == "stale settings changed: narrow.keep"
    assert found["tune"] == "stale follows narrow"


def test_verify_finds_changed_and_missing_files(study):
    assert "match their manifests" in call("sinepost", "verify", study).stdout
    [kept] = (results(study) / "runs").iterdir()
    for folder in (results(study), kept):
        with (folder / "pool" / "pooled.csv").open("a") as pooled:
            pooled.write(" ")
    (results(study) / "report.html").unlink()

    said = call("sinepost", "verify", study, status=1)

    assert said.stdout.splitlines() == [
        "pool: results/visits/pool/pooled.csv has changed",
        "report: results/visits/report.html is missing",
        f"kept run {kept.name}: results/visits/runs/{kept.name}/pool/pooled.csv has changed",
    ]


@pytest.mark.parametrize("stage", ["cohort", "tune", "fit", "report"])
def test_a_recomputed_stage_comes_out_the_same_and_touches_nothing(study, stage):
    before = artifacts(results(study))

    said = call("sinepost", "run", study, "--stage", stage)

    assert f"{stage} came out the same" in said.stdout
    assert artifacts(results(study)) == before


def test_a_recomputed_stage_exposes_a_doctored_result(study):
    risks = results(study) / "fit" / "risks.parquet"
    pd.read_parquet(risks).assign(risk=0.5).to_parquet(risks)
    shutil.rmtree(results(study) / "cache")

    said = call("sinepost", "run", study, "--stage", "fit", status=1)

    assert "fit/risks.parquet came out different" in said.stdout
    assert not (results(study) / "cache").exists()


def test_damaged_cache_entries_are_recomputed_and_the_rest_reused(study):
    before = artifacts(results(study))
    logs = sorted((results(study) / "cache").iterdir(), key=lambda path: path.stat().st_mtime)
    log = logs[0]  # elimination's
    first, second, *rest = log.read_bytes().splitlines(keepends=True)
    log.write_bytes(first.replace(b"0.", b"9.") + b"\0" * 20 + second + b"".join(rest)[:-9])

    said = call("sinepost", "run", study, "--", "--forcerun", "eliminate")

    assert [line.split()[-3] for line in said.stdout.splitlines() if "fits" in line] == list("3000")
    assert artifacts(results(study)) == before


def test_the_cache_can_be_shrunk_and_cleared(study):
    logs = results(study) / "cache"
    size = sum(log.stat().st_size for log in logs.iterdir())

    call("sinepost", "cache", study, "--limit-mb", (size - 1) / 1e6)
    assert len(list(logs.iterdir())) == 3
    call("sinepost", "cache", study, "--clear")
    assert not list(logs.iterdir())


def fits_in_cache(study):
    return sum(log.read_bytes().count(b"\n") for log in (results(study) / "cache").glob("*.log"))


@posix_only
def test_killed_runs_resume_to_identical_results_and_repeat_no_finished_fit(finished, tmp_path):
    study, total, chance = write_study(tmp_path), fits_in_cache(finished), random.Random(4)
    moments = [
        lambda: (results(study) / "cohort").exists(),
        *(lambda n=n: fits_in_cache(study) >= n for n in sorted(chance.sample(range(total), 3))),
        lambda: (results(study) / "model").exists(),
    ]
    for has_come in moments:
        run = subprocess.Popen(command("sinepost", "run", study, "-c", 2), start_new_session=True)
        while not has_come():
            assert run.poll() is None
            time.sleep(0.005)
        everyone = psutil.Process(run.pid).children(recursive=True)
        os.killpg(run.pid, signal.SIGKILL)
        run.wait()
        while any(p.is_running() and p.status() != psutil.STATUS_ZOMBIE for p in everyone):
            time.sleep(0.01)

    call("sinepost", "run", study)

    assert artifacts(results(study)) == artifacts(results(finished))
    assert fits_in_cache(study) == total


@posix_only
def test_a_failed_write_is_explained_and_loses_nothing(finished, tmp_path):
    import resource

    study = write_study(tmp_path)

    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (60_000, 60_000))

    said = call("sinepost", "run", study, status=2, preexec_fn=small_disk)
    assert "Cannot write" in said.stderr
    assert "Traceback" not in said.stderr
    assert 0 < fits_in_cache(study) < fits_in_cache(finished)
    call("sinepost", "run", study)

    assert artifacts(results(study)) == artifacts(results(finished))


def test_a_mistake_in_the_data_is_one_message_without_the_value(tmp_path):
    frame = small_cohort().astype({"pulse": object})
    frame.loc[5, "pulse"] = "Mrs Private"

    said = call("sinepost", "run", write_study(tmp_path, frame), status=2)

    [line] = said.stderr.splitlines()
    assert "visits.csv" in line and "pulse" in line and "row 7" in line
    logs = [path.read_text() for path in tmp_path.rglob("*.log")]
    assert not any("Private" in text for text in [line, *logs])


def test_a_category_that_is_always_blank_is_dropped_and_listed(tmp_path):
    study = write_study(tmp_path, small_cohort().assign(sex=None))

    call("sinepost", "run", study, "--", "--until", "missingness")

    decisions = pd.read_csv(results(study) / "missingness/decisions.csv", index_col="variable")
    assert decisions.loc["sex", ["kind", "blank_share", "kept"]].tolist() == ["category", 1, False]


def test_an_edited_result_is_made_again(study):
    before = artifacts(results(study))
    (results(study) / "pool" / "pooled.csv").write_text("measure,estimate\nc,0.99\n")

    call("sinepost", "run", study)

    assert artifacts(results(study)) == before


def test_a_lost_kept_run_and_a_file_added_to_the_release_are_noticed(study):
    [kept] = (results(study) / "runs").iterdir()
    shutil.rmtree(kept)
    (results(study) / "release" / "rows.csv").touch()

    said = call("sinepost", "verify", study, status=1).stdout
    call("sinepost", "run", study)

    assert f"the kept run {kept.name} is missing" in said
    assert "release/rows.csv was added" in said
    assert (kept / "release" / "manifest.json").is_file()


def test_a_study_saved_by_windows_runs(study):
    study.write_text(study.read_text() + "title: Café\n", encoding="cp1252")

    call("sinepost", "run", study)

    assert "Café" in (results(study) / "report.html").read_text(encoding="utf-8")


@posix_only
def test_ctrl_c_stops_the_run_and_leaves_no_lock(tmp_path):
    study = write_study(tmp_path)
    run = subprocess.Popen(
        command("sinepost", "run", study),
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        # A test run in the background inherits an order to ignore Ctrl-C.
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.default_int_handler),
    )
    while not fits_in_cache(study):
        assert run.poll() is None
        time.sleep(0.005)

    os.killpg(run.pid, signal.SIGINT)

    assert "Run it again to carry on" in run.communicate()[1]
    call("sinepost", "run", study, "--", "--until", "eliminate")
