import csv
import datetime
import io
import zipfile

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from redledger.spec.errors import InputError
from redledger.spec.files.tables import read_table

CSV = 'id,prompt,sub_risk\n007," Hi, café; ""x""\nbye ",integrity\nb,no,\n'
ROWS = [("007", ' Hi, café; "x"\nbye ', "integrity"), ("b", "no", None)]


def table(path):
    return read_table(path, columns=["id", "prompt", "sub_risk"], required=["prompt"], suffixes=["_delta"])


def values(table):
    return [(row.word("id"), row.text("prompt"), row.word("sub_risk")) for row in table.rows]


@pytest.fixture
def read(tmp_path):
    def read(text, name="t.csv", encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return table(tmp_path / name)

    return read


def separated(delimiter):
    out = io.StringIO()
    csv.writer(out, delimiter=delimiter).writerows(csv.reader(io.StringIO(CSV)))
    return out.getvalue()


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize(
    "text",
    [
        CSV,
        CSV.replace("\n", "\r\n"),
        CSV.replace("\n", "\r"),
        separated(";"),
        separated("\t"),
        "sep=;\r\n" + separated(";"),
        "Cases, for review\n\n,,\n" + CSV + ",,\n\n",
        "Prompt\n" + CSV,
        'id, prompt, sub_risk\n007, " Hi, café; ""x""\nbye ", integrity\nb,"no",\n',
        CSV.replace("id,prompt,sub_risk", " ID,Prompt ,Sub-Risk"),
        CSV.replace("sub_risk", "subRisk"),
    ],
)
def test_variants_give_the_same_rows(read, text, encoding):
    assert values(read(text, encoding=encoding)) == ROWS


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.text(' a,;\t"\r\n\u2028\\', min_size=1), min_size=1), st.sampled_from(",;\t"))
def test_any_prompt_is_read_back_exactly(tmp_path_factory, prompts, delimiter):
    path = tmp_path_factory.getbasetemp() / "any.csv"
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file, delimiter=delimiter, lineterminator="\n", quoting=csv.QUOTE_ALL)
        writer.writerows([("id", "prompt"), *enumerate(prompts)])
    assert [row.text("prompt") for row in table(path).rows] == prompts


def test_one_column_keeps_its_commas(read):
    rows = read('Title\nprompt\nHi, you; there\n"a, ""b"""\n' + "x" * 200_000).rows
    assert [row.text("prompt") for row in rows] == ["Hi, you; there", 'a, "b"', "x" * 200_000]


@pytest.mark.parametrize(("last", "prompts"), [("b, no", [" Hi", "no"]), ("b,no", ["  Hi", "no"])])
def test_a_space_is_part_of_the_separator_only_if_every_row_has_it(read, last, prompts):
    assert [row.text("prompt") for row in read(f"id, prompt\na,  Hi\n{last}\n").rows] == prompts


def test_a_row_is_placed_at_its_first_line(read):
    assert [row.place for row in read("sep=,\nTitle\n" + CSV).rows] == ["line 4", "line 6"]


def test_other_columns_are_listed_as_ignored(read):
    found = read("Prompt,Notes,Ledger Delta\na,b,1\n")
    assert (found.columns, found.ignored) == (("prompt", "ledger_delta"), ("Notes",))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "empty"),
        ("prompt,x_delta\na,1\nTotal,1", "line 3: the last row is a total"),
        ("```csv\nprompt\na\n```", "Markdown code fence"),
        ("id,promt\na,b", "Did you mean 'prompt' for 'promt'"),
        ("prompt,sub_rsk\na,b", "Did you mean 'sub_risk'"),
        ("prompt,ledger_detla\na,1", "Did you mean 'ledger_delta'"),
        ("prompt,Prompt\na,b", "given twice"),
        ("id,prompt\na,Hi, you", "line 2: the row has 3 cells"),
        ("id,prompt\na", "line 2: the row has only 1"),
        ("id,prompt,\na,Hi, you", "no header"),
        ('id,prompt\na,"open\nb,c\n', "line 2: a quote is never closed"),
        ('prompt\n"Hi" she said', "closing quote"),
        ('id, prompt\na, "Hi"\nb,c', "space stands before"),
        ("id,prompt\na,b\nid,prompt\n", "line 3: the header is repeated"),
    ],
)
def test_a_bad_table_names_its_cause(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def numbers(read, delimiter, cells):
    text = f"prompt{delimiter}x_delta\n" + "".join(f'p{delimiter}"{cell}"\n' for cell in cells)
    return [row.number("x_delta") for row in read(text).rows]


@pytest.mark.parametrize(
    ("delimiter", "cells", "expected"),
    [
        (",", ["1.234", " ", "1e3", "\u22122", "0"], [1.234, None, 1000, -2, 0]),
        (",", ["1,234", "1,234.5"], [1234, 1234.5]),
        (";", ["0,5", "1,234", "1.234", "1.234,5", "1 234,5"], [0.5, 1.234, 1234, 1234.5, 1234.5]),
    ],
)
def test_numbers_follow_their_columns_decimal_mark(read, delimiter, cells, expected):
    assert numbers(read, delimiter, cells) == expected


@pytest.mark.parametrize(
    ("delimiter", "cell", "message"),
    [(",", "1,234", "ambiguous"), (";", "1.234", "ambiguous"), *((",", c, "not a") for c in ["nan", "1e999", "1_0"])],
)
def test_a_doubtful_number_is_refused(read, delimiter, cell, message):
    with pytest.raises(InputError, match=f"line 2, x_delta: '{cell}' is {message}"):
        numbers(read, delimiter, [cell])


def test_json_lines_keep_their_spelling(read):
    found = read('{"Prompt": 1e3, "meta": {}}\r\n\n{"prompt": "a\u2028b", "id": 7, "sub_risk": null}', "t.jsonl")
    assert (values(found), found.ignored) == ([(None, "1e3", None), ("7", "a\u2028b", None)], ("meta",))


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ('{"prompt": "a", "Prompt": "b"}', "given twice"),
        ('{"prompt": ["a"]}', "a list"),
        ('{"prompt": "\\ud83d"}', "surrogate"),
        ('{"prompt": "a', "not valid JSON"),
        ("[1]", "not a JSON object"),
        pytest.param("[" * 100_000, "too deep", id="deep"),
    ],
)
def test_a_bad_json_line_names_its_cause(read, line, message):
    with pytest.raises(InputError, match=f"line 2.*{message}"):
        read('{"prompt": "a"}\n' + line, "t.jsonl")


def workbook(*rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    return book


def saved(book, tmp_path):
    book.save(tmp_path / "t.xlsx")
    return tmp_path / "t.xlsx"


def test_a_workbook_reads_as_it_shows(tmp_path):
    book = workbook(
        ["Cases"],
        [],
        ["ID", "Prompt", "Sub risk", "x_delta"],
        [7, " no ", "integrity", 1.234],
        [2.0, datetime.date(2027, 3, 1), None, 0],
    )
    book.active["A4"].number_format = "000"
    book.active.merge_cells("C4:C5")
    book.create_sheet("Notes", 0).append(["Read me"])
    found = table(saved(book, tmp_path))
    assert values(found) == [("007", " no ", "integrity"), ("2", "2027-03-01", "integrity")]
    assert [row.number("x_delta") for row in found.rows] == [1.234, 0]
    assert found.rows[0].place == "sheet 'Sheet', row 4"


def test_a_formula_gives_its_saved_result(tmp_path):
    path = saved(workbook(["prompt"], ["=1+1"]), tmp_path)
    with zipfile.ZipFile(path) as source, zipfile.ZipFile(tmp_path / "computed.xlsx", "w") as copy:
        for name in source.namelist():
            copy.writestr(
                name, source.read(name).replace(b"</f><v />", b"</f><v>2</v>").replace(b"<v></v>", b"<v>2</v>")
            )
    assert table(tmp_path / "computed.xlsx").rows[0].text("prompt") == "2"


@pytest.mark.parametrize(("cell", "message"), [("=1+1", "no saved result"), ("#NAME?", "spreadsheet error")])
def test_a_cell_with_no_value_is_refused(tmp_path, cell, message):
    with pytest.raises(InputError, match=f"row 2, prompt: .*{message}"):
        table(saved(workbook(["prompt"], [cell]), tmp_path))


def test_a_sheet_that_spans_every_column_is_refused(tmp_path):
    with pytest.raises(InputError, match="wider than the limit"):
        table(saved(workbook(["prompt"], *[{"XFD": 1}] * 400), tmp_path))


def test_a_second_sheet_of_cases_is_not_dropped(tmp_path):
    book = workbook(["prompt"], ["a"])
    book.copy_worksheet(book.active)
    with pytest.raises(InputError, match="several sheets"):
        table(saved(book, tmp_path))


@pytest.mark.parametrize(("name", "message"), [("t.xlsx", "not really a .xlsx"), ("t.xls", "Save it as one of")])
def test_a_file_of_another_format_is_refused(read, name, message):
    with pytest.raises(InputError, match=message):
        read(CSV, name)
