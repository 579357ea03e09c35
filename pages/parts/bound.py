"""Widgets whose value outlasts their page: one of the draft, or one that the tab keeps."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from pages.work.frozen import frozen


def kept_as(key: str) -> dict[str, Any]:
    """The arguments of a widget whose value is not in the draft yet, and stays with the tab.

    Streamlit's `persist_state` loses a value that is typed just before a click on a link.
    """
    memory = f"kept/{key}"
    if key not in st.session_state and memory in st.session_state:
        st.session_state[key] = st.session_state[memory]

    def remember() -> None:
        if key in st.session_state:
            st.session_state[memory] = st.session_state[key]

    return {"key": key, "on_change": remember}


class Bound:
    """A widget's key, and the value that the widget is known to show.

    When the value changes by other means, as by undo, the key changes and so the widget is new.
    Setting the old widget's value would race with the browser, which may still send the old one.
    """

    def __init__(self, name: str, value: object, options: object = ()) -> None:
        self._memory = f"bound/{name}"
        self._value = value
        known, self._generation = st.session_state.get(self._memory, (value, 0))
        if known != value:
            self._generation += 1
        st.session_state[self._memory] = (value, self._generation)
        self.key = f"{name}/{self._generation}/{hash(repr(options))}"

    def expect(self, value: object) -> None:
        """Note that the widget shows this value, so that it stays when the draft has it too."""
        self._value = value
        _, generation = st.session_state.get(self._memory, (None, None))
        if generation == self._generation:
            st.session_state[self._memory] = (value, generation)

    def on_change(
        self, keep: Callable[[Any], None], value_of: Callable[[Any], Any] = frozen
    ) -> Callable[[], None]:
        """Return the widget's callback, which hands each new value to `keep`."""

        def callback() -> None:
            if self.key not in st.session_state:
                return
            value = value_of(st.session_state[self.key])
            # Streamlit takes the last value of a widget that has gone for a change.
            if value != self._value:
                keep(value)
                self.expect(value)

        return callback
