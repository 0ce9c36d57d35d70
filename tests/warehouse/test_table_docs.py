"""docs/tables.md ends with the data dictionary. To bring it up to date, run this file with Python."""

from pathlib import Path

from redledger.warehouse.dictionary import dictionary

PAGE = Path(__file__).parents[2] / "docs" / "tables.md"
HEADING = "## Data dictionary\n"


def current_page():
    lines = []
    for table, entry in dictionary().items():
        lines += ["", f"### `{table}`", "", entry.comment, "", "| Column | Meaning |", "|---|---|"]
        lines += [f"| `{column}` | {comment} |" for column, comment in entry.columns.items() if column != "run_id"]
    introduction = PAGE.read_text(encoding="utf-8").partition(HEADING)[0]
    return introduction + HEADING + "\n".join(lines).replace("*", r"\*") + "\n"


def test_the_page_matches_the_dictionary():
    assert PAGE.read_text(encoding="utf-8") == current_page(), f"Run: python {__file__}"


if __name__ == "__main__":
    PAGE.write_text(current_page(), encoding="utf-8")
