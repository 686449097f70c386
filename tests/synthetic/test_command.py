import subprocess
import sys
from pathlib import Path

import pytest

import sinepost
from sinepost.study.loading import check_settings, load_study
from sinepost.study.study import Study
from sinepost.study.synthetic import Synthetic
from sinepost.synthetic.study import synthetic_study

CONFIG = Path(__file__).parents[2] / "config" / "config.yaml"


def synth(folder, *arguments):
    command = [sys.executable, "-m", "sinepost", "synth", *arguments]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True)


def test_the_example_study_is_the_one_that_reads_the_default_extracts():
    example = load_study(CONFIG)

    generated = synthetic_study(example.synthetic, CONFIG.parent)

    assert example.synthetic == Synthetic(folder=example.synthetic.folder)
    assert example.model_dump(include=set(generated)) == check_settings(
        Study, generated, source="generated", folder=CONFIG.parent
    ).model_dump(include=set(generated))


def test_the_command_writes_a_study_whose_files_are_all_there(tmp_path):
    done = synth(tmp_path, "--records", "200", "--ed-layout", "sus", "--ed-files", "2", "--faults")

    study_file = Path("data/synth/synthetic_study.yaml")
    assert done.returncode == 0, done.stderr
    assert f'sinepost run "{study_file}"' in done.stdout
    files = load_study(tmp_path / study_file).input_files()
    assert [path.is_file() for path in files] == [True] * 5


def test_the_chest_pain_study_is_the_example_and_its_files_are_all_there(tmp_path):
    done = synth(tmp_path, "--chest-pain", "--episodes", "500")

    assert done.returncode == 0, done.stderr
    study = load_study(tmp_path / "data/synth/synthetic_study.yaml")
    assert [path.is_file() for path in study.input_files()] == [True] * 3
    assert len(study.cohort.file[0].read_text().splitlines()) == 501
    assert study.update == load_study(CONFIG.parents[1] / "examples/chest_pain.yaml").update


def test_a_size_past_the_limit_is_refused_before_anything_is_written(tmp_path):
    done = synth(tmp_path, "--hospitals", "5000")

    assert done.returncode == 2
    assert done.stderr == "synth: hospitals: should be less than or equal to 1000.\n"
    assert list(tmp_path.iterdir()) == []


def test_a_study_is_rewritten_unless_someone_has_edited_it(tmp_path):
    sinepost.synth(tmp_path, records=100, variables=40)
    study_file = sinepost.synth(tmp_path, records=100, variables=41)
    edited = study_file.read_text() + "method: protocol\n"
    study_file.write_text(edited)

    with pytest.raises(sinepost.InputError, match="has been edited"):
        sinepost.synth(tmp_path, records=100, variables=40)

    assert study_file.read_text() == edited


def test_a_folder_that_cannot_be_made_is_named(tmp_path):
    (tmp_path / "taken").write_text("a file")

    with pytest.raises(sinepost.InputError, match=r"Cannot write .*taken"):
        sinepost.synth(tmp_path / "taken", records=100)
