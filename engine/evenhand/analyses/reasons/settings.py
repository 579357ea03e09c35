"""The key `reason_texts` of a definition."""

from typing import Annotated, TypeAlias

from pydantic import AfterValidator

from evenhand.settings.field_types import Name, Names


def _require_one_text_each(texts: dict[str, tuple[str, ...]]) -> dict[str, tuple[str, ...]]:
    text_of: dict[str, str] = {}
    for text, columns in texts.items():
        if not text.strip() or not columns:
            raise ValueError(
                "Each reason needs a text and its columns, such as 'Too much debt: [debt, loans]'."
            )
        for column in columns:
            if column in text_of:
                places = " and ".join(f"'{one}'" for one in dict.fromkeys([text_of[column], text]))
                raise ValueError(
                    f"'{column}' is listed twice, under {places}. A column counts towards one "
                    "reason, so list it once."
                )
            text_of[column] = text
    return texts


ReasonTexts: TypeAlias = Annotated[dict[Name, Names], AfterValidator(_require_one_text_each)]
