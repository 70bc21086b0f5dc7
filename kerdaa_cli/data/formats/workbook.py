"""The sheets of a spreadsheet, as the lines that saving each as text would give."""

import io
from collections.abc import Sequence
from typing import Any
from warnings import catch_warnings

from kerdaa_cli.data.formats.cells import as_text
from kerdaa_cli.data.formats.containers import reading
from kerdaa_cli.data.formats.lines import Bytes, Line, line_of
from kerdaa_cli.errors import InputError, listed

JOINER = "\t"


class Workbook:
    def __init__(self, data: Bytes, name: str) -> None:
        from python_calamine import CalamineWorkbook

        self.name = name
        # The reader announces a new default for merged cells, which are not used here.
        with reading(name, "a workbook"), catch_warnings(action="ignore", category=DeprecationWarning):
            book = CalamineWorkbook.from_filelike(io.BytesIO(data))
            self.sheets = {
                title: book.get_sheet_by_index(place) for place, title in enumerate(book.sheet_names)
            }

    @property
    def tables(self) -> list[str]:
        """The sheets that could hold a table."""
        titles = [title for title, sheet in self.sheets.items() if sheet.width > 1 and sheet.height > 1]
        return titles or list(self.sheets)[:1]

    def named(self, wanted: str) -> str:
        titles = [title for title in self.sheets if title.casefold() == wanted.casefold()]
        return (
            titles[0]
            if titles
            else self.only(list(self.sheets), f'has no sheet "{wanted}". Its sheets are', 0)
        )

    def only(self, titles: Sequence[str], problem: str, count: int = 1) -> str:
        if not titles or len(titles) != count:
            raise InputError(
                f"{self.name} {problem}: {listed(titles)}.",
                f'Name one, as in "{self.name}#{"".join(titles[:1])}".',
            )
        return titles[0]

    def lines(self, title: str) -> list[Line]:
        with reading(self.name, "a workbook"):
            rows: Any = self.sheets[title].to_python(skip_empty_area=False, preserve_errors=True)
        return [line_of(number, map(as_text, row), JOINER) for number, row in enumerate(rows, 1)]
