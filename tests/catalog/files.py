"""Makes the files that the import tests read, and reads back what was stored."""

import io

import openpyxl

from catalog.entries.export import export_lines


def exported(*fields, now="2031-03-10 12:00:00"):
    return {line["key"]: tuple(line[field] for field in fields) for line in export_lines(now)}


def attributes():
    return {
        key: {name: typed["value"] for name, typed in found.items()} for key, (found,) in exported("attributes").items()
    }


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
    return book


def saved(document):
    document.save(file := io.BytesIO())
    return file.getvalue()
