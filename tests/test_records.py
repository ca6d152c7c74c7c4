from datetime import date

import pytest

from sketchid.records.codes import Race, Sex
from sketchid.records.dates import parse_date
from sketchid.records.errors import RecordError
from sketchid.records.export import read_export
from sketchid.records.filters import Filter, parse_filter
from sketchid.records.record import Record, parse_record
from sketchid.records.rows import Booking, Refusal
from sketchid.records.table import Hints

CLEAN = (
    "record_id,image,name,dob,sex,race\n"
    '007,photos/a.jpg,"Núñez, Ana",1980-03-25,F,H\n'
    "008,photos/b.jpg,Lee,1991-02-01,M,W\n"
)


def read(tmp_path, text, **options):
    path = tmp_path / "export.csv"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return list(read_export(path, "county", Hints(**options)).rows)


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        "Jail export; nightly\n\n" + CLEAN.replace("\n", "\n,,,,,\n\n"),
        "Booking No;PHOTO;Name;Date of Birth;Gender;Race\n"
        "007;photos\\a.jpg;Núñez, Ana;25.03.1980;female;Latina\n"
        "008;photos\\b.jpg;Lee;01.02.1991;Male;WHITE\n",
        "race\tsex\tdob\tname\timage\trecord id\n"
        " h \t f\t3/25/80 0:00\tNúñez,  Ana\tphotos/a.jpg\t007\n"
        "w\tm\t2/1/91 0:00\tLee\tphotos/b.jpg\t008 \n",
    ],
)
def test_a_manifest_reads_the_same_however_it_was_saved(tmp_path, text):
    first = Record("county", "007", "", "Núñez, Ana", date(1980, 3, 25), Sex.FEMALE, Race.HISPANIC)
    second = Record("county", "008", "", "Lee", date(1991, 2, 1), Sex.MALE, Race.WHITE)
    assert [(row.record, row.image, row.warnings) for row in read(tmp_path, text)] == [
        (first, tmp_path / "photos/a.jpg", ()),
        (second, tmp_path / "photos/b.jpg", ()),
    ]


@pytest.mark.parametrize(
    "text",
    [
        "1980-03-05",
        "19800305",
        "1980/3/5",
        "5 Mar 1980",
        "March 5th, 1980",
        "05-MAR-80",
        "05MAR1980",
        "Wednesday, March 5, 1980",
        "1980-03-05T00:00:00Z",
    ],
)
def test_dates_that_read_one_way(text):
    assert parse_date(text) == date(1980, 3, 5)


def test_day_and_month_are_never_guessed(tmp_path):
    text = "record_id,image,dob\n1,a.jpg,01/02/1990\n"
    with pytest.raises(RecordError, match=r"01/02/1990.*--date-order"):
        read(tmp_path, text)
    with pytest.raises(RecordError, match="--date-order"):
        read(tmp_path, text + "2,b.jpg,13/01/1990\n3,c.jpg,01/13/1990\n")
    assert read(tmp_path, text, date_order="dmy")[0].record.dob == date(1990, 2, 1)


@pytest.mark.parametrize(
    ("row", "cause"),
    [
        (",a.jpg,,", "record_id is empty"),
        ('2,"a.jpg,,', "quotation mark"),
        ('2,a.jpg,,"Bud" Lee', "quotation mark"),
        pytest.param("2,a.jpg,," + "x" * 200_000, "too long", id="long cell"),
        ("1.23457E+11,a.jpg,,", "a spreadsheet rounded"),
        ("2,a.jpg,29305,", "spreadsheet's day number"),
        ("2,,,", "image is empty"),
        ("2,a.jpg,1990-02-30,", "not a date"),
        ("2,a.jpg,2999-01-01,", "between 1880 and today"),
        ("2,a.jpg,,Lee,Ana", "more cells than headings"),
        ("2,a.jpg,,\x1b[2J", "control character"),
        ("2,a.jpg,," + "x" * 201, "over 200 characters"),
        ("1,other.jpg,,", "an earlier row has this id"),
    ],
)
def test_a_bad_row_is_refused_and_the_rest_go_on(tmp_path, row, cause):
    rows = read(tmp_path, f"record_id,image,dob,name\n1,a.jpg,,\n{row}\n3,c.jpg,,\n")
    assert [type(row) for row in rows] == [Booking, Refusal, Booking]
    assert rows[1].origin.startswith("line 3")
    assert cause in rows[1].cause


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("name,dob\nLee,\n", "no header row that names record_id and image"),
        ("record_id,image\n", "holds no bookings"),
        ("record_id,image,Image\n1,a.jpg,b.jpg\n", "two columns"),
        (CLEAN.encode("utf-16"), "CSV UTF-8"),
    ],
)
def test_a_file_that_cannot_be_trusted_is_refused_whole(tmp_path, text, cause):
    with pytest.raises(RecordError, match=cause):
        read(tmp_path, text)


def test_an_unrecognised_code_is_unknown_and_reported(tmp_path):
    [row] = read(tmp_path, "record_id,image,sex,race\n1,a.jpg,2,Martian\n")
    assert (row.record.sex, row.record.race) == (Sex.UNKNOWN, Race.UNKNOWN)
    assert "'Martian' is not recognised" in row.warnings[1]


def test_a_folder_gives_ids_from_file_names(tmp_path):
    for name in "01.JPG", "01.png", "02.png", "notes.txt", ".hidden.jpg":
        (tmp_path / name).touch()
    export = read_export(tmp_path, "county")
    assert [type(row) for row in export.rows] == [Booking, Refusal, Booking]
    assert export.ignored == ["notes.txt"]


@pytest.mark.parametrize("placeholder", ["0", "000000", "UNKNOWN", "n/a", "-", "999999", "TBD"])
def test_a_placeholder_state_id_joins_nobody(placeholder):
    assert not parse_record({"agency": "a", "record_id": "1", "person_id": placeholder}).person_id


def test_filters_as_typed():
    wanted = Filter(Sex.MALE, Race.BLACK, (25, 35), date(2026, 5, 31))
    assert parse_filter("Male", "african american", "25 - 35", "May 31, 2026") == wanted
    assert parse_filter(**wanted.as_text()) == wanted


@pytest.mark.parametrize(
    ("typed", "cause"),
    [
        ({"age": "25-35"}, "--offense-date"),
        ({"age": "35-25", "offense_date": "2026-01-01"}, "the lesser first"),
        ({"age": "young"}, "such as 25-35"),
        ({"race": "green"}, "use one of"),
        ({"offense_date": "01/02/2026"}, "day or month first"),
    ],
)
def test_a_filter_that_is_not_understood_is_refused(typed, cause):
    with pytest.raises(RecordError, match=cause):
        parse_filter(**typed)


def test_a_birth_after_the_booking_is_a_fault_and_not_a_juvenile(tmp_path):
    [row] = read(tmp_path, "id,photo,dob,booking_date\n1,a.jpg,25 Mar 26,2001-05-01\n")
    assert "not before booking_date" in row.cause
