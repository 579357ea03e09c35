"""Sentences on repeated rows, for an analysis that confirms on some rows what others showed."""

from evenhand.text.wording import count


def repeats_in_words(copies: int, in_doubt: int) -> list[str]:
    """Say how many rows were left out as copies, or were kept though they may be copies."""
    if copies:
        return [f"The search left out {count(copies, 'record')} for being a copy of another."]
    if in_doubt:
        return [
            f"The data has {count(in_doubt, 'record')} identical to another, and they were taken "
            "to be different people. If they are copies, chance may explain what was found."
        ]
    return []
