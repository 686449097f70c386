"""What makes a stage stale."""

import pytest
from studies import edit_study, write_study

from sinepost.study.loading import load_study
from sinepost.workflow.plan import Plan


@pytest.mark.parametrize("stage", ["compare", "points"])
def test_an_analysis_is_stale_once_the_main_model_that_it_was_set_against_is_gone(tmp_path, stage):
    study = write_study(tmp_path, **{stage: {}})
    before = Plan(load_study(study)).receipts(stage)

    edit_study(study, model="none")

    assert Plan(load_study(study)).receipts(stage) != before
