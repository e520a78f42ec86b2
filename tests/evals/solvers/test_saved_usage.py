import datetime

import pytest

from clinical_evals import InputError
from clinical_evals.files.tables import Row
from clinical_evals.solvers.saved.rows import usage_in


def read(**cells):
    return usage_in(Row("a.csv, line 2", cells))


@pytest.mark.parametrize(
    ("column", "cell", "number"),
    [
        *(("seconds", cell, 1.5) for cell in (1.5, "1.5", "1,5", " 1.5 s", "1.50 seconds")),
        ("seconds", datetime.timedelta(minutes=1), 60),
        ("seconds", "1.234", 1.234),
        ("seconds", "\uff11\uff0e\uff15", 1.5),
        *(("seconds", cell, 1234.5) for cell in ("1,234.5", "1.234,5", "1\u202f234,5")),
        *(("input_tokens", n, 1200) for n in (1200.0, "1200.0", "1,200", "1.200", "1 200 tokens")),
        ("output_tokens", "1,200,000", 1_200_000),
        *(("cost", cell, 0.002) for cell in ("$0.002", "0,002", ".002 USD", "2E-03")),
        ("cost", 0, 0),
    ],
)
def test_a_number_is_read_as_people_type_it(column, cell, number):
    assert read(**{column: cell}) == {column: number}


@pytest.mark.parametrize("cell", [None, "", " ", "n/a", "-", float("nan")])
def test_a_blank_is_unknown_and_not_zero(cell):
    assert read(seconds=cell, cost=cell) == {}


@pytest.mark.parametrize(
    ("column", "cell", "problem"),
    [
        *(("cost", cell, "is negative") for cell in (-1, "-$1", "$-1")),
        *(("cost", cell, "is not a number") for cell in ("€1", "low", True, "1e999", [1])),
        ("seconds", "850 ms", "is not a number"),
        ("seconds", "1,234", "could be 1234 or 1.234"),
        ("input_tokens", 1.234, "is not a whole number"),
    ],
)
def test_a_bad_number_is_refused_with_its_cell(column, cell, problem):
    with pytest.raises(InputError, match=f"a.csv, line 2, column {column}: .* {problem}"):
        read(**{column: cell})
