"""Choosing the models that the audited one is compared with."""

from collections.abc import Mapping, Sequence

import streamlit as st

from evenhand.errors import InputError
from evenhand.models.loading import may_run_code
from evenhand.result import Audit
from evenhand.text.wording import series
from pages.parts import tab
from pages.parts.bound import Bound
from pages.parts.rerun import rerun_button, show_problem
from pages.parts.text import plain
from pages.work.draft import Draft
from pages.work.form.over_time import MODEL_TYPES
from pages.work.frozen import only
from pages.work.trust import trusting_what_is_new
from pages.work.uploads import safe_name
from pages.work.workspace import Workspace

_BUTTON = "compare"


def choose_models(workspace: Workspace, audit: Audit) -> None:
    draft = workspace.draft
    current = tuple(draft.answers.get("compare", ()))
    others = [name for name in draft.sample_models if name != draft.answers["model"]]
    known = list(dict.fromkeys([*current, *others]))
    # New fields after each comparison, so that an upload is not added twice.
    key = Bound("compare", current).key
    kept = st.multiselect("Models to compare with", known, current, key=key) if known else []
    uploads = st.file_uploader(
        "Other models", MODEL_TYPES, accept_multiple_files=True, key=f"{key}/uploads"
    )
    # What is said of one set of uploads says nothing about another.
    key = f"{key}/{[upload.file_id for upload in uploads]}"
    is_trusted = _ask_for_trust([upload.name for upload in uploads], key)
    classes = _ask_for_classes(audit, key)

    def edit(before: Draft) -> Draft:
        if not is_trusted:
            raise InputError("Say first that you trust these files.")
        added = {safe_name(file.name): workspace.uploads.keep(file.getvalue()) for file in uploads}
        return _comparing(before, kept, added, classes)

    rerun_button("Compare", _BUTTON, "comparing models", edit, type="primary")
    refusal = tab.refusal_at(_BUTTON)
    if refusal is not None and refusal.setting[:1] == ("compare_classes",):
        unmapped = st.session_state.setdefault(f"{key}/unmapped", set())
        if refusal.setting[1] not in unmapped:
            unmapped.add(refusal.setting[1])
            tab.draw_again()
    show_problem(_BUTTON, None, (key, is_trusted, kept))


def _ask_for_trust(names: list[str], key: str) -> bool:
    """Whether these files may be loaded: they run no code, or the user vouches for them."""
    risky = [name for name in names if may_run_code(name)]
    if not risky:
        return True
    label = f"Loading {plain(series(risky))} runs the code inside. I trust whoever made it."
    return st.checkbox(label, key=f"{key}/trust")


def _ask_for_classes(audit: Audit, key: str) -> dict[str, list[str]]:
    """Ask what each model's classes stand for, where a comparison was refused for want of that."""
    return {
        name: st.multiselect(
            f"What the classes of {plain(name)} stand for, in their order",
            audit.scope.outcomes,
            key=f"{key}/classes/{name}",
        )
        for name in sorted(st.session_state.get(f"{key}/unmapped", ()))
    }


def _comparing(
    before: Draft, kept: Sequence[str], added: Mapping[str, str], classes: Mapping[str, list[str]]
) -> Draft:
    """Copy a draft so that it compares the models that are kept, and the added hashes by name."""
    draft = before.with_answer(("compare",), kept)
    for name in before.answers.get("compare", ()):
        draft = draft.releasing(name)
    names = list(kept)
    for name, digest in added.items():
        names.append(draft.free_name(name, digest))
        draft = draft.holding(names[-1], digest)
    kept_classes = only(before.answers.get("compare_classes", {}), kept)
    named_classes = {name: values for name, values in classes.items() if values}
    answers = {
        "compare": list(dict.fromkeys(names)),
        "compare_classes": {**kept_classes, **named_classes},
    }
    return trusting_what_is_new(draft.with_answers(answers), before)
