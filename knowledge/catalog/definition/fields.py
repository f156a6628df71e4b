"""A typed field, and what every part of a catalog shares."""

import re
import unicodedata
from enum import StrEnum
from typing import Annotated, Any, Literal, Self

import pydantic
from pydantic import AfterValidator, BaseModel, ConfigDict, model_validator

MAX_NAME_LENGTH = 63  # PostgreSQL cuts a longer identifier short
MAX_PLACES = 18
MAX_ENUM_VALUES = 200

# ISO 4217: the currencies whose smallest unit is not a hundredth.
_MINOR_UNITS = {
    0: "BIF CLP DJF GNF ISK JPY KMF KRW PYG RWF UGX VND VUV XAF XOF XPF",
    3: "BHD IQD JOD KWD LYD OMR TND",
}
_CURRENCY_PLACES = {code: n for n, codes in _MINOR_UNITS.items() for code in codes.split()}


def nfc(text: str) -> str:
    return unicodedata.normalize("NFC", text)


def _name(text: str) -> str:
    if not re.fullmatch(rf"[A-Za-z][A-Za-z0-9_]{{,{MAX_NAME_LENGTH - 1}}}", text):
        raise ValueError(
            f"Use up to {MAX_NAME_LENGTH} letters, digits and underscores, starting with a letter"
        )
    return text


def _currency(text: str) -> str:
    if not re.fullmatch("[A-Z]{3}", text):
        raise ValueError("Use a code of three capitals, such as GBP")
    return text


Name = Annotated[str, AfterValidator(_name)]
Description = Annotated[str, pydantic.Field(max_length=2000)]
OutsideName = Annotated[str, pydantic.Field(min_length=1, max_length=MAX_NAME_LENGTH)]
EnumValue = Annotated[str, pydantic.Field(min_length=1, max_length=200), AfterValidator(nfc)]


class Part(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)

    def as_document(self) -> dict[str, Any]:
        return self.model_dump(mode="json", exclude_defaults=True)


class Kind(StrEnum):
    ID = "id"
    TEXT = "text"
    ENUM = "enum"
    BOOLEAN = "boolean"
    INTEGER = "integer"
    DECIMAL = "decimal"
    MONEY = "money"
    DATE = "date"
    TIMESTAMP = "timestamp"
    PERIOD = "calendarPeriod"  # kept as its first day
    TEXT_LIST = "textList"
    EVIDENCE = "evidence"  # a list of {"executionReceipt": …}


TEXTUAL = frozenset({Kind.ID, Kind.TEXT, Kind.ENUM})
NUMERIC = frozenset({Kind.INTEGER, Kind.DECIMAL, Kind.MONEY})
LISTS = frozenset({Kind.TEXT_LIST, Kind.EVIDENCE})


class Field(Part):
    name: Name
    kind: Kind
    description: Description = ""
    required: bool = False
    values: tuple[EnumValue, ...] = pydantic.Field((), max_length=MAX_ENUM_VALUES)
    currency: Annotated[str, AfterValidator(_currency)] | None = None
    places: int | None = pydantic.Field(None, ge=0, le=MAX_PLACES)
    grain: Literal["day", "week", "month"] | None = None
    # Needed on top of the dataset's.
    capability: Name | None = None
    # Its column in an outside table, or its heading in a file, if that is not its name.
    column: str | None = pydantic.Field(None, min_length=1, max_length=200)
    # Its name in the catalog that this one replaces. It is not stored.
    was: Name | None = pydantic.Field(None, exclude=True)

    @model_validator(mode="after")
    def _has_what_its_kind_takes(self) -> Self:
        for key, kind in [("values", Kind.ENUM), ("currency", Kind.MONEY), ("grain", Kind.PERIOD)]:
            if self.kind is kind and not getattr(self, key):
                raise ValueError(f"A field of kind {kind} needs `{key}`")
            if self.kind is not kind and getattr(self, key):
                raise ValueError(f"Only a field of kind {kind} takes `{key}`")
        if self.places is not None and self.kind not in (Kind.DECIMAL, Kind.MONEY):
            raise ValueError("Only a field of kind decimal or money takes `places`")
        return self

    @property
    def scale(self) -> int:
        """How many digits a number may have after its point."""
        if self.places is not None:
            return self.places
        if self.kind is Kind.MONEY:
            return _CURRENCY_PLACES.get(self.currency or "", 2)
        return 9 if self.kind is Kind.DECIMAL else 0
