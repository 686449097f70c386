"""The mistakes in a study's later sections, which a run would meet only after its main fits."""

from collections.abc import Callable, Iterator, Sequence

from sinepost.analyses.compare.populations import score_kinds
from sinepost.analyses.compare.sets import assign_sets
from sinepost.analyses.points.candidates import code_candidates
from sinepost.analyses.triage.population import prepare
from sinepost.analyses.triage.simulation import plan_sizes
from sinepost.analyses.update.episodes import read_episodes
from sinepost.analyses.update.inputs import starting_model
from sinepost.features.encoding import Variable
from sinepost.features.extracts import read_cohort
from sinepost.features.reading import InputReader
from sinepost.models.description import require_known_names
from sinepost.models.learners.catalogue import make_learner
from sinepost.models.loading import load_model
from sinepost.records.cohort import Cohort
from sinepost.records.further_columns import FurtherColumns
from sinepost.records.problems import Problems
from sinepost.study.account import account
from sinepost.study.study import Study
from sinepost.validation.external import score_cohort
from sinepost.validation.grouping import find_groups


def try_sections(
    study: Study, cohort: Cohort, variables: Sequence[Variable], problems: Problems
) -> None:
    source = study.cohort or study.extracts
    assert source is not None
    further = FurtherColumns(
        source, study.predictors, cohort.rows, cohort.predictors, cohort.background
    )
    for attempt in (*_of_models(study, further), *_of_analyses(study, further, variables)):
        with problems.gathering():
            attempt()


def _of_models(study: Study, further: FurtherColumns) -> Iterator[Callable[[], object]]:
    yield lambda: find_groups(further, study.groups)
    yield lambda: require_known_names(study.variables, further.names + study.names_beyond_data())

    def score() -> None:
        if external := study.external:
            model = load_model(external.model)
            reader = InputReader(model.inputs, model.population, external.columns)
            readings = read_cohort(reader, further, model.extract)
            score_cohort(model, readings, external.any_population)

    def update() -> None:
        if study.update:
            model = starting_model(study.update, study.variables)
            if study.cohort:
                read_episodes(further.tables[0], study.cohort, model, study.update)

    yield from (score, update)


def _of_analyses(
    study: Study, further: FurtherColumns, variables: Sequence[Variable]
) -> Iterator[Callable[[], object]]:
    if not variables:
        return
    rows, predictors, seed = further.rows, further.predictors, study.seed
    if compare := study.compare:
        yield lambda: [make_learner(name, seed) for name in compare.learners]
        yield lambda: assign_sets(compare.sets, list(predictors), [v.name for v in variables])
        yield lambda: further.read(score_kinds(compare))
    if points := study.points:
        yield lambda: code_candidates(predictors, variables, points)
    if triage := study.triage:
        danger = account(study)["danger"]
        yield lambda: plan_sizes(
            prepare(rows, predictors, variables, triage, danger=danger, seed=seed), triage
        )
