"""Form fields that start from the workspace's draft, so that they survive pages and reloads."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import pandas as pd
import streamlit as st

from evenhand.data.values import Vocabulary
from evenhand.text.wording import spell

# Stands for None in a select box. Once that holds None itself, Escape empties it.
_NOTHING = ""


@dataclass(frozen=True)
class Fields:
    """Fields over one mapping of the draft. Each method takes a label and the key that it edits."""

    # The values that the fields start from.
    saved: Mapping[str, Any]
    # Sets these widgets' keys apart from all others.
    prefix: str

    def under(self, key: str, saved: Mapping[str, Any] | None = None) -> "Fields":
        """Fields over the mapping that is saved under `key`, or over `saved` in its place."""
        if saved is None:
            saved = self.saved.get(key) or {}
        return Fields(saved, self._key(key))

    def starting_from(self, **values: Any) -> "Fields":
        """Fields for questions whose answers the draft holds in another form."""
        return Fields(values, self.prefix)

    def select_name(
        self, label: str, key: str, options: Sequence[str], none: str, help: str | None = None
    ) -> str | None:
        """A choice of one of the user's names, or of nothing, which is shown as `none`."""
        current = self.saved.get(key)
        index = None if current is None else Vocabulary(options).find(current)
        chosen = st.selectbox(
            label,
            [_NOTHING, *options],
            index=0 if index is None else index + 1,
            format_func=lambda option: option or none,
            key=self._key(key, options),
            help=help,
        )
        return chosen or None

    def select_names(
        self,
        label: str,
        key: str,
        options: Sequence[str],
        help: str | None = None,
        guess: Sequence[str] = (),
    ) -> list[str]:
        """A choice of several of the user's names. `guess` is used where none is saved."""
        indices = map(Vocabulary(options).find, self.saved.get(key) or ())
        kept = [options[index] for index in indices if index is not None]
        return st.multiselect(label, options, kept or guess, key=self._key(key, options), help=help)

    def select_option(
        self, label: str, key: str, options: Mapping[Any, str], help: str | None = None
    ) -> Any:
        """A choice among fixed values, each with its title. The first is the default."""
        current = self.saved.get(key)
        if isinstance(current, int):
            # A definition from a file may hold a number that the form does not offer.
            options = {**options, current: options.get(current, f"{current:,}")}
        index = list(options).index(current) if current in options else 0
        titles = {_NOTHING if value is None else value: title for value, title in options.items()}
        # The numbers on offer vary with the saved one, which must not make this a new widget.
        fixed_values = [value for value in options if not isinstance(value, int)]
        chosen = st.selectbox(
            label,
            titles,
            index,
            format_func=titles.__getitem__,
            key=self._key(key, fixed_values),
            help=help,
        )
        return None if chosen == _NOTHING else chosen

    def text(self, label: str, key: str, default: str = "", help: str | None = None) -> str:
        """One line of text. A saved list is shown between commas."""
        current = self.saved.get(key, default)
        shown = ", ".join(map(spell, current)) if isinstance(current, list) else spell(current)
        return st.text_input(label, shown, key=self._key(key), help=help).strip()

    def paragraph(self, label: str, key: str, help: str | None = None) -> str:
        return st.text_area(label, str(self.saved.get(key, "")), key=self._key(key), help=help)

    def number(
        self, label: str, key: str, default: float, least: float = 0, help: str | None = None
    ) -> float:
        """A number, which is whole if `default` is."""
        kind = type(default)
        current = kind(self.saved.get(key, default))
        shown = "%g" if kind is float else None
        return st.number_input(
            label, kind(least), value=current, format=shown, key=self._key(key), help=help
        )

    def grid(
        self, key: str, start: pd.DataFrame, columns: Mapping[str, Any]
    ) -> list[dict[str, Any]]:
        """An editable table's rows, each without its empty cells."""
        key = self._key(key, start.iloc[:, 0].tolist())
        # The editor keeps edits against the table it began with, which must then stay the same.
        if key not in st.session_state:
            st.session_state[f"{key}/start"] = start
        edited = st.data_editor(
            st.session_state[f"{key}/start"],
            column_config=columns,
            hide_index=True,
            key=key,
            placeholder="",
        )
        return [
            {str(name): cell for name, cell in row.items() if not pd.isna(cell) and cell != ""}
            for row in edited.to_dict("records")
        ]

    def _key(self, key: str, options: object = ()) -> str:
        """A widget's key. Other options make it another widget, which starts afresh."""
        return f"{self.prefix}/{key}/{hash(str(options))}"
