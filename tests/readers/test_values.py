import pandas as pd
import pytest

from sinepost.readers.labels import category_label, code_label
from sinepost.readers.table import MAX_LEVELS


def test_ids_and_codes_stay_exact(column):
    cells = ["999000011000000103", "", " 007 ", "250.10", "250.0", "1E10", "None", "aB"]
    expected = ["999000011000000103", None, "007", "250.10", "250.0", "1E10", "None", "aB"]
    assert column("text", cells) == expected


def test_ids_are_recovered_from_the_ways_that_programs_write_them(column):
    assert column("text", ["1088291000000101.0", "", "10.0"]) == ["1088291000000101", None, "10"]
    assert column("text", ["99999", "1e+05", '="007"']) == ["99999", "100000", "007"]


@pytest.mark.parametrize("kind", ["text", "code", "category"])
@pytest.mark.parametrize("cell", ["1.08829E+15", "1,23E+09", "1e+15", "999000011000000128.0"])
def test_rounded_ids_are_refused(column_refusal, kind, cell):
    message = column_refusal(kind, ["12", cell])
    assert "t.csv, column 'x', row 3: a long id or code has been rounded" in message
    assert cell not in message


@pytest.mark.parametrize("kind", ["text", "code", "category", "number", "flag", "datetime", "time"])
def test_the_markers_that_programs_write_are_missing(column, kind):
    assert column(kind, ["", " ", "NA", "null", "NULL", ".", "#N/A", "n/a", "NaN"]) == [None] * 9


def test_a_row_of_totals_is_not_taken_for_a_record(column, column_refusal):
    assert "row 3: a row of totals" in column_refusal("code", ["RAE01", "Grand Total"])
    assert column("category", ["Partial", "Total"]) == ["partial", "total"]


def test_a_usual_marker_can_be_kept_as_a_category(read):
    kinds = {"test": "category", "result": "number"}
    frame = read("test,result\nNa,NA\nNULL,1\n", kinds, not_missing="NA")
    assert frame.isna().to_numpy().tolist() == [[False, True], [True, False]]


def test_markers_can_be_declared_for_the_file_or_for_one_column(read):
    frame = read(
        "pain,pulse,sex\n99.00,99,9.0\nNot Known,80,F\n",
        {"pain": "number", "pulse": "number", "sex": "category"},
        missing="not known",
        missing_in={"PAIN": "99", "sex": "9"},
    )
    assert frame.isna().to_numpy().tolist() == [[True, False, True], [True, False, False]]


def test_hospital_codes_come_out_in_capitals(column):
    cells = ["rae01", " RAE01\0", "St  James’s"]
    assert column("code", cells) == ["RAE01", "RAE01", "ST JAMES'S"] == list(map(code_label, cells))


@pytest.mark.parametrize(
    ("spellings", "label"),
    [
        (["Care Home", " care  home", "CARE\xa0HOME"], "care home"),
        (["Yes", "y", "TRUE", "1", "1.0"], "1"),
        (["No", "N", "false", "0"], "0"),
        (["D&amp;V", "d&v"], "d&v"),
        (["Caf\xe9", "cafe\u0301"], "caf\xe9"),
        (["2,5", "2.5"], "2.5"),
        (["None", "NONE"], "none"),
    ],
)
def test_spellings_of_a_category_share_a_label(column, spellings, label):
    assert set(column("category", spellings)) == {label} == set(map(category_label, spellings))


def test_different_codes_are_not_merged(column):
    cells = ["01", "1", "<92%", ">92%", "250.1", "250.10", "a+", "a-", "f", "0", "n", "h"]
    assert column("category", cells) == cells


def test_a_later_file_matches_the_levels_of_an_earlier_one(column):
    ethnic_groups = column("category", ["A", "B", "N"])
    answers = column("category", ["Yes", "No", "Unknown"])
    [later] = column("category", ["N"])
    assert category_label(later, ethnic_groups) == category_label("N", ethnic_groups) == "n"
    assert category_label(later, answers) == category_label("N", answers) == "0"


def test_levels_are_sorted_whatever_the_order_of_rows(read):
    levels = read("x\nb\nC\na\nB\n", {"x": "category"})["x"].cat.categories
    assert levels.tolist() == ["a", "b", "c"]


def test_five_thousand_levels_are_read_but_an_id_is_refused(column, column_refusal):
    assert len(set(column("category", [f"c{n % 5000}" for n in range(30_000)]))) == 5000
    assert "An id or free text" in column_refusal("category", range(MAX_LEVELS + 1))


@pytest.mark.parametrize(
    ("cells", "numbers"),
    [
        (["36.5", "-2", "+3", ".5", "5.", "1e-3", "−4"], [36.5, -2, 3, 0.5, 5, 0.001, -4]),
        (["36,5", "1,234", "1.234,5", "1,5E-03"], [36.5, 1.234, 1234.5, 0.0015]),
        (["36.5", "1,234", "1 234.5", "1'000"], [36.5, 1234, 1234.5, 1000]),
        (["1,234", "1,234,567"], [1234, 1234567]),
        (["0,123", "1,234"], [0.123, 1.234]),
        (["1.234", "2"], [1.234, 2]),
        (["Yes", "no", "1"], [1, 0, 1]),
    ],
)
def test_a_column_shows_how_its_numbers_are_written(column, cells, numbers):
    assert column("number", cells) == column("coded_number", cells) == numbers


def test_an_ambiguous_number_needs_the_setting_or_another_column(column, read, refusal):
    assert "row 2: nothing shows" in refusal("a|b\n1,234|1\n", {"a": "number"})
    assert "`decimal_mark`" in refusal("a;b\n1.234;1\n", {"a": "number"})
    assert column("number", ["1,234"], decimal_mark="comma") == [1.234]
    assert column("number", ["1,234"], decimal_mark="point") == [1234]
    kinds = {"a": "number", "b": "number"}
    assert read("a|b\n1.234|36,5\n", kinds)["a"].tolist() == [1234]
    assert read("a;b\n1.234;36.5\n", kinds)["a"].tolist() == [1.234]


@pytest.mark.parametrize(
    "cell", ["None", "<5", "120/80", "inf", "-Infinity", "1e999", "95%", "0x1F", "1 2", "-", "1,2"]
)
def test_text_among_numbers_is_refused_without_being_quoted(column_refusal, cell):
    message = column_refusal("number", ["1.5", "2.5", cell])
    assert message.startswith("t.csv, column 'x', row 4: ")
    assert cell not in message


def test_flags_take_any_spelling_of_yes_and_no(column, column_refusal):
    assert column("flag", ["Y", "no", "TRUE", "f", "1.0", "0", ""]) == [1, 0, 1, 0, 1, 0, None]
    assert "rows 3, 4: not yes or no" in column_refusal("flag", ["1", "2", "maybe"])


def test_every_problem_is_reported_at_once(refusal):
    kinds = {"age": "number", "died": "flag", "pulse": "number"}
    lines = refusal("Age,died,Puls\n" + "old,2,1\n" * 5, kinds).splitlines()
    assert lines[0] == "t.csv has no column 'pulse'. Did you mean 'Puls'?"
    assert lines[1].startswith("t.csv, column 'Age', rows 2, 3, 4 and 2 more: not a number")
    assert lines[2].startswith("t.csv, column 'died'")


def test_each_kind_has_its_type_even_with_no_rows(read):
    kinds = ["text", "category", "number", "coded_number", "flag", "datetime", "time"]
    frame = read(",".join(kinds), {kind: kind for kind in kinds})
    assert frame.empty
    assert frame.dtypes.astype(str).tolist() == [
        *("str", "category", "float64", "category", "float64"),
        *("datetime64[us]", "timedelta64[us]"),
    ]
    assert frame["coded_number"].cat.categories.dtype == pd.Index([0.5]).dtype


def test_a_marker_for_a_misspelt_column_is_refused(refusal):
    message = refusal("pain\n99\n", {"pain": "number"}, missing_in={"pian": "99"})
    assert "`missing_in` names 'pian'" in message
