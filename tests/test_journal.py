import pytest

from sketchid.coordinator.journal import Journal


@pytest.fixture
def journal(tmp_path):
    (tmp_path / "audit").touch()
    journal = Journal(tmp_path / "audit", lambda _: None)
    for case in "one", "two", "three", 'line\n"event":"backup"':
        journal.append("search", case=case)
    return journal


def test_a_line_cut_short_by_a_crash_is_dropped(journal):
    with journal.path.open("ab") as file:
        file.write(b'{"format":1,"prev')
    reopened = Journal(journal.path, lambda _: None)
    reopened.append("backup")
    assert (reopened.verify().entries, reopened.verify().fault) == (5, "")
    assert len(list(reopened.entries("backup"))) == 1


@pytest.mark.parametrize(
    "alter",
    [
        lambda lines: [lines[0].replace(b"one", b"won"), *lines[1:]],
        lambda lines: [*lines[:3], lines[3].replace(b"line", b"lane")],
        lambda lines: lines[1:],
        lambda lines: lines[:3],
        lambda lines: [lines[0], lines[2], lines[1], lines[3]],
    ],
)
def test_an_altered_journal_does_not_verify(journal, alter):
    journal.path.write_bytes(b"".join(alter(journal.path.read_bytes().splitlines(keepends=True))))
    assert journal.verify().fault
