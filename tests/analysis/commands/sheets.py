"""Reading a review sheet, filling it in and sending it back."""

import csv
from pathlib import Path


def rows_of(name):
    with Path(name).open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def send_back(name, rows, **dialect):
    with Path(name).open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, rows[0], **dialect)
        writer.writeheader()
        writer.writerows(rows)
    return name


def filled(rows, mark):
    return [row | {"met": mark(row)} if row["code"] else row for row in rows]
