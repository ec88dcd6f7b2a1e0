import openpyxl
import pytest

from tabgauge.tables import Reading, read_table


@pytest.fixture
def save(tmp_path):
    def save(text, name="table.csv", encoding="utf-8"):
        path = tmp_path / name
        path.write_bytes(text if isinstance(text, bytes) else text.encode(encoding))
        return path

    return save


@pytest.fixture
def read(save):
    def read(text, wanted=(), kinds=None, trained=None, **options):
        return read_table(
            save(text), Reading(**options), wanted=wanted, kinds=kinds, trained=trained
        )

    return read


@pytest.fixture
def workbook(tmp_path):
    def workbook(merge=(), **sheets):
        book = openpyxl.Workbook()
        book.remove(book.active)
        for name, rows in sheets.items():
            sheet = book.create_sheet(name)
            for row in rows:
                sheet.append(row)
        for cells in merge:
            sheet.merge_cells(cells)
        book.save(tmp_path / "book.xlsx")
        return tmp_path / "book.xlsx"

    return workbook
