import csv
import io
import random
from datetime import date, timedelta

import pytest

from drawbridge.app.tables import delimited
from drawbridge.samplers.errors import InvalidJob
from tests.app.tables.reading import read, stored

DATE_FORMS = ["%Y-%m-%d", "%d/%m/%Y", "%m/%d/%Y", "%d.%m.%Y", "%Y/%m/%d", "%d-%b-%y", "%B %d, %Y", "%d %b %Y"]


def generated(rng):
    """A table's true cells, and the same as some spreadsheet would save them."""
    count = rng.randint(3, 40)
    truth = {
        "day": [date(2024, 1, 13) + timedelta(rng.randrange(400) * bool(row)) for row in range(count)],
        "price": [0.5] + [rng.choice([None, round(rng.uniform(-5000, 5000), 2)]) for _ in range(count - 1)],
        "units sold": [rng.randrange(2000) for _ in range(count)],
        "zip": ["00501"] + [f"{rng.randrange(10**5):05}" for _ in range(count - 1)],
        "promo": [rng.random() < 0.5 for _ in range(count)],
        "town": ["Zürich"] + [rng.choice(["NA", "a, b; c", 'say "hi"', "x\ny", None]) for _ in range(count - 1)],
    }
    truth = {name: truth[name] for name in rng.sample(list(truth), rng.randint(2, 6))}
    separator, form, grouping = rng.choice(",;\t|"), rng.choice(DATE_FORMS), rng.choice(["", ","])
    marks = rng.choice([{}, str.maketrans(",.", ".,")])

    def spelt(cell):
        if isinstance(cell, float):
            return f"{cell:{grouping}}".translate(marks)
        return cell.strftime(form) if isinstance(cell, date) else str(cell).upper() if cell is True else cell

    rows = [list(map(spelt, row)) for row in zip(*truth.values(), strict=True)]
    for _ in range(rng.randrange(3)):
        rows.insert(rng.randint(0, len(rows)), rng.choice([[], [""] * len(truth)]))
    title = rng.choice([[], [["Sales, by day"], []], [["Report"] + [""] * (len(truth) - 1)]])
    text = io.StringIO()
    writer = csv.writer(text, delimiter=separator, lineterminator=rng.choice(["\n", "\r\n"]))
    writer.writerows([*title, list(truth), *rows])
    kept = [row for row in range(count) if any(cells[row] is not None for cells in truth.values())]
    truth = {name: [str(cells[row]) if name == "day" else cells[row] for row in kept] for name, cells in truth.items()}
    return truth, rng.choice(["", "\ufeff"]) + text.getvalue()


@pytest.mark.parametrize("block_bytes", [200, 2**20])
def test_any_spreadsheets_spelling_gives_the_true_cells(monkeypatch, block_bytes):
    monkeypatch.setattr(delimited, "_BLOCK_BYTES", block_bytes)
    monkeypatch.setattr(delimited, "_BLOCK_BYTES_A_COLUMN", 0)
    for seed in range(60):
        truth, text = generated(random.Random(seed))
        assert read(text) == truth, text


@pytest.mark.parametrize(
    ("text", "options", "expected"),
    [
        ("x\n1,5\n2,25\n", {}, {"x": [1.5, 2.25]}),
        ('x,y\n"$1,200.50",(0.25)\n-$3,1.5-\n($4),2\n', {}, {"x": [1200.5, -3, -4], "y": [-0.25, -1.5, 2]}),
        ("x;y\n1.200,5 €;#DIV/0!\n-3 €;1\n", {}, {"x": [1200.5, -3], "y": [None, 1]}),
        ("x,y,z\n$1,(1),5%\n€2,(2),6%\n", {}, {"x": ["$1", "€2"], "y": ["(1)", "(2)"], "z": ["5%", "6%"]}),
        ("town\nNew York\nRome\n", {}, {"town": ["New York", "Rome"]}),
        (",x\n0,NA\n1,+2\n", {}, {"column_1": [0, 1], "x": [None, 2]}),
        ("x,y,,\n1.234,\u22122,,\n", {}, {"x": [1.234], "y": [-2]}),
        ("x;y\n1.234;0,5\n", {}, {"x": [1234], "y": [0.5]}),
        ("x;y\n1.234;5\n", {"decimal": "point"}, {"x": [1.234], "y": [5]}),
        ("d,y\n01/02/2024,5\n", {"dates": "mdy"}, {"d": ["2024-01-02"], "y": [5]}),
        ("d,y\n1/13/2024 12:30 AM,5\n", {}, {"d": ["2024-01-13T00:30:00"], "y": [5]}),
        ("Exported,2024-03-31\nx,y\n1,2\n", {}, {"x": [1], "y": [2]}),
        ("sep=;\nid;2023\na;2\n", {}, {"id": ["a"], "2023": [2]}),
        ("a,b\nx,y\n1,2\n", {"header": 2}, {"x": [1], "y": [2]}),
        ("id,y\n9007199254740993,1\n,2\n", {}, {"id": [9007199254740993, None], "y": [1, 2]}),
        ("town,y\nZürich,1\n".encode("cp1252"), {"charset": "windows-1252"}, {"town": ["Zürich"], "y": [1]}),
        ("town\ty\nZürich\t1\n".encode("utf-16"), {"charset": "utf-16"}, {"town": ["Zürich"], "y": [1]}),
    ],
)
def test_what_is_read(text, options, expected):
    assert read(text, **options) == expected


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("x;y\n7;1\n1.234;5\n", "'1.234' at row 3.*decimal=point"),
        ('x,y\n"1,234",5\n', "'1,234' at row 2.*decimal=point"),
        ("Title\n\nd,y\n\n01/02/2024,5\n", "at row 5.*dates=dmy"),
        ("d,y\n2024-02-28,1\n2024-02-30,1\n", "'2024-02-30' at row 3"),
        ("x,y\n1,2\n3,4\n5,6,7\n", "Row 4 has 3 cells"),
        ("x,y\na,2\nb,4\nTotal,6\n", "Row 4 is a total"),
        ("day,mass\n,kg\n1,2.5\n2,3\n", "Row 2 has 'kg'.*units"),
        ("x;y\n$1.234;5\n", "at row 2.*decimal=point"),
        ("x,y\na\0,1\n", "Row 2 holds a NUL"),
        ("1,2\n3,4\n", "Row 1 holds values"),
        ("a,,c\nu,v,1\nu,w,2\n", "Row 1 does not name"),
        ("x,X,x\n1,2,3\n", "Columns 1 and 3"),
        ("x,y\n", "no rows"),
        ("\n\n", "empty"),
        ("town,y\nRome,1\nZürich,1\n".encode("cp1252"), "not utf-8 text, at row 3.*charset"),
        (("town,y\n" + "Rome,1\n" * 200_000 + "Zürich,1\n").encode("cp1252"), "not utf-8 text, at row 200002"),
        ("x,y\n1,2\n".encode("utf-16-le"), "not utf-8"),
        ('x,y\n1,a\n2,"b\n3,c\n4,d\n', "quote"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_what_is_doubtful_is_refused_with_its_row(text, words):
    with pytest.raises(InvalidJob, match=words):
        stored(text)
