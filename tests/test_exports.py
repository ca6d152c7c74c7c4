"""Sources other than plain CSV, and the files that sketchid writes for spreadsheets."""

import csv
import random
import zipfile
from contextlib import closing, suppress
from datetime import date, datetime

import nistitl
import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sketchid.client import Hints, Race, Record, RecordError, Sex, read_export
from sketchid.records.delimited import Writer, read_lines
from sketchid.records.orders import read_order
from sketchid.records.rows import Booking

ANA = Record("c", "007", "S1", "Núñez, Ana", date(1980, 3, 25), Sex.FEMALE, Race.WHITE)


def rows(path, **hints):
    return list(read_export(path, "c", Hints(**hints)).rows)


def contents(path, **hints):
    return [
        (row.record, row.image.read_bytes()) if isinstance(row, Booking) else row.cause
        for row in rows(path, **hints)
    ]


def zipped(path, files, **options):
    with zipfile.ZipFile(path, "w", **options) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return path


def transaction(*images, births=("19800325",)):
    message = nistitl.Message()
    message.TOT, message[0].TCN = "CAR", "007"
    header = message[0]
    header += nistitl.Field(1, 15, [["003", "UTF-8"]])
    text = nistitl.AsciiRecord(2)
    text.IDC = 0
    name = ANA.name.encode().decode("latin-1")
    for tag, value in {15: "s1", 18: name, 22: list(births), 24: "F", 25: "W"}.items():
        text += nistitl.Field(2, tag, value)
    message += text
    for number, (kind, pose, data) in enumerate(images, 1):
        image = nistitl.AsciiRecord(10)
        image.IDC, image.IMT, image.POS = number, kind, pose
        image += nistitl.BinaryField(10, 999, data)
        message += image
    return message.NIST


def test_a_workbook_is_read_as_it_is_shown(tmp_path):
    (tmp_path / "a.jpg").write_bytes(b"photo")
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("Bookings")
    for row in (
        ["Nightly export"],
        [],
        ["Booking #", "Photo", "SID", "Last Name", "First Name", "DOB", "Sex", "Race", "Eyes"],
        [7, "a.jpg", "S1", "Núñez", "Ana", datetime(1980, 3, 25), "f", "White", "BRO", "a remark"],
        [260042, "a.jpg"],
        [12345678901234567890, "a.jpg"],
    ):
        sheet.append(row)
    sheet["A4"].number_format, sheet["A5"].number_format = "000", '"B"00\\-0000'
    book.save(path := tmp_path / "export.xlsx")
    ana, second, rounded = contents(path)
    assert (ana, second[0].record_id) == ((ANA, b"photo"), "B26-0042")
    assert "rounded" in rounded
    assert read_export(path, "c").ignored == ["sheet Sheet", "Eyes"]
    path.write_text("record_id,image\n")
    with pytest.raises(RecordError, match="damaged"):
        rows(path)


def test_map_names_a_column_or_leaves_one_out(tmp_path):
    (path := tmp_path / "e.csv").write_bytes("Nr;Bild;ID;Name\n1;a.jpg;9;Núñez\n".encode("cp1252"))
    with pytest.raises(RecordError, match="--encoding"):
        rows(path)
    with pytest.raises(RecordError, match=r"it has Nr, Bild.*--map image=HEADING"):
        rows(path, encoding="cp1252")
    columns = {"record_id": "nr", "image": "Bild", "person_id": "ID"}
    assert rows(path, encoding="cp1252", columns=columns)[0].record == Record(
        "c", "1", "9", "Núñez"
    )
    assert not rows(path, encoding="cp1252", columns=columns | {"name": ""})[0].record.name
    for wrong, cause in ({"dob": "Born"}, "no column 'Born'"), ({"age": "ID"}, "no field 'age'"):
        with pytest.raises(RecordError, match=cause):
            rows(path, encoding="cp1252", columns=columns | wrong)


def test_paths_from_windows_find_their_files_and_never_a_namesake(tmp_path):
    (tmp_path / "photos").mkdir()
    for name in "a.jpg", "b.jpg":
        (tmp_path / "photos" / name).write_text(name)
    cells = r"C:\Jail\2026\photos\a.jpg", r"PHOTOS\B.JPG", r"C:\Jail\2019\photos\a.jpg"
    (path := tmp_path / "e.csv").write_text("id,photo\n" + "".join(f"{c},{c}\n" for c in cells))
    first, second, third = (row.image for row in rows(path))
    assert (first.read_text(), second.read_text(), third.exists()) == ("a.jpg", "b.jpg", False)


def test_two_stray_quotes_do_not_swallow_the_rows_between_them(tmp_path):
    text = 'id,photo,name\n1,a.jpg,"Lee\n2,b.jpg,Kim\n3,c.jpg,Ng"\n4,d.jpg,"Day\nDoris"\n'
    (path := tmp_path / "e.csv").write_text(text)
    assert [row.record.name for row in rows(path)[1:]] == ["Kim", 'Ng"', "Day Doris"]


def test_a_date_that_stands_for_none_is_unknown(tmp_path):
    (path := tmp_path / "e.csv").write_text("id,photo,dob\n1,a.jpg,1/1/1900\n2,a.jpg,03251980\n")
    blank, packed = rows(path)
    assert (blank.record.dob, packed.record.dob) == (None, ANA.dob)
    assert "placeholder" in blank.warnings[0]


def test_a_zip_gives_its_images_or_its_manifest(tmp_path):
    files = {"p/007.JPG": b"one", "../../8.png": b"two", "__MACOSX/p/._007.JPG": b"", "a.csv": b"x"}
    assert contents(zipped(tmp_path / "e.zip", files)) == [
        (Record("c", "8"), b"two"),
        (Record("c", "007"), b"one"),
    ]
    files["list.csv"] = "id,photo,sex\nB1,p\\007.jpg,F\n"
    with_manifest = zipped(tmp_path / "m.zip", files)
    assert contents(with_manifest) == [(Record("c", "B1", sex=Sex.FEMALE), b"one")]
    (beside := tmp_path / "beside.csv").write_text(
        "id,photo\nB1,bad.zip/1.jpg\nB2,e.zip/p/007.JPG\n"
    )
    (tmp_path / "bad.zip").write_text("junk")
    refused, found = contents(beside)
    assert ("damaged" in refused, found) == (True, (Record("c", "B2"), b"one"))


def test_a_zip_that_expands_too_far_is_refused_unread(tmp_path):
    files = dict.fromkeys(map("{}.bmp".format, range(30)), bytes(10 << 20))
    with pytest.raises(RecordError, match="expands over 100 times"):
        rows(zipped(tmp_path / "e.zip", files, compression=zipfile.ZIP_DEFLATED))
    with pytest.raises(RecordError, match="unusual compression"):
        rows(zipped(tmp_path / "e.zip", {"1.jpg": b"x"}, compression=zipfile.ZIP_BZIP2))


def test_a_nist_file_gives_its_fields_and_its_frontal_face(tmp_path):
    tattoo, side, front = ("TATTOO", "F", b"ink"), ("FACE", "R", b"side"), ("FACE", "F", b"front")
    (path := tmp_path / "one.dat").write_bytes(transaction(tattoo, side, front))
    assert contents(path) == contents(tmp_path) == [(ANA, b"front")]
    for images, cause in ([tattoo], "only tattoos"), ([tattoo, side], "no frontal face"):
        path.write_bytes(transaction(*images))
        assert cause in contents(path)[0]
    for births, dob in (
        (["00000000"], None),
        (["19800000"], None),
        (["19800325", "19810325"], ANA.dob),
    ):
        path.write_bytes(transaction(front, births=births))
        [row] = rows(path)
        assert (row.record.dob, bool(row.warnings)) == (dob, births != ["00000000"])


def test_a_damaged_file_never_stops_the_others(tmp_path):
    rng, whole = random.Random(0), transaction(("FACE", "F", b"front"))
    for number in range(300):
        data = bytearray(whole[: rng.choice([None, rng.randrange(1, len(whole))])])
        data[rng.randrange(len(data))] = rng.choice(b"\x1c\x1d\x1e\x1f\x00019:.\xff")
        (tmp_path / f"{number}.eft").write_bytes(data)
    assert len(rows(tmp_path)) == 300
    whole = zipped(tmp_path / "e.zip", {"1.jpg": b"one" * 50}, compression=8).read_bytes()
    for place in range(len(whole)):
        (tmp_path / "e.zip").write_bytes(whole[:place] + b"\xff" + whole[place + 1 :])
        with suppress(RecordError, OSError):
            for row in contents(tmp_path / "e.zip"):
                assert isinstance(row, str) or row[1] == b"one" * 50


@given(st.lists(st.text("=+-@'0129E./ \t,\"a\n", max_size=14), min_size=6, max_size=6))
def test_a_written_cell_is_no_formula_and_reads_back_the_same(tmp_path_factory, cells):
    path = tmp_path_factory.getbasetemp() / "written.csv"
    cells = [cell.replace(",", "", 9).strip() for cell in cells]
    with closing(Writer(path, ["heading"])) as writer:
        writer.write(cells)
    with path.open(encoding="utf-8-sig", newline="") as file:
        assert not any(cell.startswith(tuple("=+-@\t")) for cell in list(csv.reader(file))[1])
    assert list(read_lines(path, "utf-8-sig", ","))[1].cells == cells


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        ("007\r\n\r\nB2\r\n", {"record_id": ["007", "B2"]}),
        ("Order 12\nName;Booking No\nLee;007\n", {"record_id": ["007"]}),
        ("State ID\nS1\n", {"person_id": ["S1"]}),
    ],
)
def test_an_orders_list(tmp_path, text, ids):
    (tmp_path / "list.txt").write_text(text)
    assert read_order(tmp_path / "list.txt", "utf-8-sig") == ids
