"""Sex and race as booking records and witnesses give them. Neither is ever read from a face."""

import re
from enum import StrEnum
from functools import lru_cache

from sketchid.records.errors import RecordError


class Sex(StrEnum):
    UNKNOWN = "U"
    FEMALE = "F"
    MALE = "M"


class Race(StrEnum):
    """NIST's codes, and Hispanic and Other, which many counties use."""

    UNKNOWN = "U"
    ASIAN = "A"
    BLACK = "B"
    INDIGENOUS = "I"
    WHITE = "W"
    HISPANIC = "H"
    OTHER = "O"


PUNCTUATION = re.compile(r"[\W_]+")
BLANKS = {"", "u", "x", "unk", "unknown", "na", "nan", "nat", "none", "null"}
SEX_WORDS = {Sex.FEMALE: "woman", Sex.MALE: "man"}
RACE_WORDS = {
    Race.ASIAN: "pacificislander asianpacificislander asianorpacificislander",
    Race.BLACK: "blk africanamerican blackafricanamerican blackorafricanamerican",
    Race.INDIGENOUS: "americanindian nativeamerican alaskanative americanindianalaskanative "
    "americanindianoralaskanative americanindianoralaskannative",
    Race.WHITE: "wht caucasian",
    Race.HISPANIC: "latino latina hispaniclatino hispanicorlatino",
    Race.OTHER: "",
}


def fold(text: str) -> str:
    """Letters and digits alone, in lower case: what is left when spelling habits are set aside."""
    return PUNCTUATION.sub("", text.casefold())


def is_blank(text: str) -> bool:
    """Whether a cell says that the value is not known."""
    folded = fold(text)
    return folded in BLANKS or not folded.strip("0")


def _spellings[Code: StrEnum](words: dict[Code, str], unknown: Code) -> dict[str, Code]:
    codes = {fold(word): code for code in words for word in (code.name, *words[code].split())}
    return dict.fromkeys(BLANKS, unknown) | codes | {fold(code): code for code in words}


_SEXES = _spellings(SEX_WORDS, Sex.UNKNOWN)
_RACES = _spellings(RACE_WORDS, Race.UNKNOWN)


@lru_cache(64)
def parse_sex(text: str) -> Sex:
    return _parse("sex", text, _SEXES)


@lru_cache(64)
def parse_race(text: str) -> Race:
    return _parse("race", text, _RACES)


def _parse[Code: StrEnum](field: str, text: str, spellings: dict[str, Code]) -> Code:
    if (code := spellings.get(fold(text))) is None:
        names = ", ".join(sorted({known.name.lower() for known in spellings.values()}))
        raise RecordError(f"{field} {text[:40]!r} is not recognised; use one of {names}")
    return code
