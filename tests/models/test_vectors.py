import hashlib
import json

import pytest
from finished import KINDS, documented, finished

import sinepost
from sinepost.models.vectors import vectors_file


def files_of(kind):
    model = finished(kind) if kind in KINDS else sinepost.load_model(kind)
    return model.to_bytes(), json.loads(vectors_file(model))


@pytest.mark.parametrize("kind", [*KINDS, "tmacs", "start"])
def test_the_documented_implementation_matches_the_vectors(kind):
    file, vectors = files_of(kind)
    model, predict = json.loads(file), documented()

    for case in vectors["cases"]:
        found = predict(model, case["inputs"])
        if case["risk"] is None:
            assert found is None, case
        else:
            assert found[0] == pytest.approx(case["risk"], abs=1e-12), case
            assert found[1] == pytest.approx(case["contributions"], abs=1e-8), case
    assert sum(case["risk"] is not None for case in vectors["cases"]) >= 20
    assert hashlib.sha256(file).hexdigest().startswith(vectors["model"])


def test_the_vectors_catch_double_precision_and_a_zero_taken_as_missing():
    file, vectors = files_of("trees")
    model = json.loads(file)

    def failed(predict, change=lambda value: value):
        return {
            case["case"]
            for case in vectors["cases"]
            if case["risk"]
            and (found := predict(model, {n: change(x) for n, x in case["inputs"].items()}))
            and abs(found[0] - case["risk"]) > 1e-6
        }

    assert "on a split" in failed(documented(single=float))
    assert "zero" in failed(documented(), lambda value: value or None)
