import random

import pytest

from sketchid.cluster.certificates import make_authority
from sketchid.coordinator.errors import DeploymentError
from sketchid.coordinator.journal import Journal, verify_file
from sketchid.proto.signatures import Signer


def new_signer():
    return Signer(**vars(make_authority("test")))


SIGNER = new_signer()


def written(path, signer=SIGNER):
    path.write_bytes(b"")
    journal = Journal(path, signer, lambda _: None)
    for case in "one", "two", "three", 'line\n"event":"backup"':
        journal.append("search", case=case)
    return journal


@pytest.fixture
def journal(tmp_path):
    return written(tmp_path / "audit")


def test_a_line_cut_short_by_a_crash_is_dropped(journal):
    with journal.path.open("ab") as file:
        file.write(b'{"format":2,"prev')
    reopened = Journal(journal.path, SIGNER, lambda _: None)
    reopened.append("backup")
    assert (reopened.verify().entries, reopened.verify().fault) == (5, "")
    assert len(list(reopened.entries("backup"))) == 1


@pytest.mark.parametrize(
    "alter",
    [
        lambda lines: [lines[0].replace(b'"one', b'"won'), *lines[1:]],
        lambda lines: [*lines[:3], lines[3].replace(b'"line', b'"lane')],
        lambda lines: lines[1:],
        lambda lines: [lines[0], *lines[2:]],
        lambda lines: [lines[0], lines[2], lines[1], lines[3]],
        lambda lines: [*lines, lines[3]],
    ],
)
def test_an_altered_journal_does_not_verify_even_after_a_restart(journal, alter):
    journal.path.write_bytes(b"".join(alter(journal.path.read_bytes().splitlines(keepends=True))))
    assert Journal(journal.path, SIGNER, lambda _: None).verify().fault


def test_a_whole_chain_that_was_made_without_the_key_is_found(journal):
    written(journal.path, new_signer())
    reopened = Journal(journal.path, SIGNER, lambda _: None)
    assert reopened.verify().fault == "line 1 is not as it was signed"
    with pytest.raises(DeploymentError, match="altered"):
        list(reopened.entries("search"))


def test_a_checkpoint_shows_a_cut_off_end_and_a_rewrite_by_the_keys_holder(journal):
    checkpoint = vars(journal.verify())
    journal.append("search", case="later")
    assert not journal.verify(checkpoint).fault
    journal.path.write_bytes(b"".join(journal.path.read_bytes().splitlines(keepends=True)[:3]))
    assert journal.verify().fault
    assert not verify_file(journal.path, SIGNER).fault
    assert "had 4 before" in verify_file(journal.path, SIGNER, checkpoint).fault
    assert "not the one in the checkpoint" in written(journal.path).verify(checkpoint).fault


def test_entries_are_found_by_any_fields_before_and_after_a_restart(journal):
    rng, names = random.Random(0), ["ann", 'a","user":"ann', "Zo\u00eb \U0001f600", "back\\"]
    added = [
        journal.append(rng.choice(["lead", "review"]), user=rng.choice(names), number=number)
        for number in range(60)
    ]
    for each in journal, Journal(journal.path, SIGNER, lambda _: None):
        assert each.values("user")[0] == added[-1]["user"]
        for users in [], names[:1], names[1:3], names:
            right = [e["number"] for e in added if e["user"] in users and e["event"] == "lead"]
            found = each.find(event=["lead"], user=users, newest_first=True)
            assert [entry["number"] for entry in found] == right[::-1]


def test_a_signed_line_cannot_stand_in_for_another(tmp_path):
    (path := tmp_path / "audit").write_bytes(b"")
    journal = Journal(path, SIGNER, lambda _: None)
    for user in "ann", "bob":
        journal.append("lead", user=user)
    path.write_bytes(b"".join(reversed(path.read_bytes().splitlines(keepends=True))))
    with pytest.raises(DeploymentError, match="altered"):
        list(journal.find(user=["ann"]))
