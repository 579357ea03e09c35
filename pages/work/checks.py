"""Edits to the rules and the policy tests, which a draft holds as files.

Each edit reads the file of the draft that it is given, so one tab cannot undo another's.
"""

from collections.abc import Callable, Collection, Sequence
from dataclasses import replace
from itertools import count
from typing import TypeAlias

from evenhand.analyses.policy.base import PolicyTest
from evenhand.analyses.policy.suite_files import Suite, read_suite
from evenhand.analyses.rules.formulas import Rule
from evenhand.analyses.rules.rule_files import read_specs, write_specs
from evenhand.errors import InputError
from pages.work.draft import Draft
from pages.work.uploads import Uploads

Edit: TypeAlias = Callable[[Draft], Draft]


def rules_in(draft: Draft, uploads: Uploads) -> Sequence[Rule]:
    name = _present_file(draft, "specs", "rules")
    return read_specs(uploads.read(draft.files[name]), name) if name else ()


def suite_in(draft: Draft, uploads: Uploads) -> Suite:
    name = _present_file(draft, "suite", "policy tests")
    return read_suite(uploads.read(draft.files[name]), name) if name else Suite("Policy", ())


def require_readable(draft: Draft, uploads: Uploads) -> None:
    """Refuse a draft that holds a file of rules or of policy tests that cannot be read."""
    if draft.file_at("specs"):
        rules_in(draft, uploads)
    if draft.file_at("suite"):
        suite_in(draft, uploads)


def unused_rule_name(rules: Sequence[Rule]) -> str:
    taken = {rule.name for rule in rules}
    names = (f"rule {number}" for number in count(len(rules) + 1))
    return next(name for name in names if name not in taken)


def adding_rules(new: Sequence[Rule], uploads: Uploads) -> Edit:
    """An edit that adds rules. It refuses one whose name another rule has."""

    def edit(draft: Draft) -> Draft:
        rules = rules_in(draft, uploads)
        added = [rule for rule in new if rule not in rules]
        taken = {rule.name for rule in rules}
        for rule in added:
            if rule.name in taken:
                raise InputError(
                    f"Another rule is called '{rule.name}'. Name this one otherwise, or remove "
                    "that one first."
                )
        return _with_rules(draft, [*rules, *added], uploads)

    return edit


def removing_rules(unwanted: Collection[Rule], uploads: Uploads) -> Edit:
    def edit(draft: Draft) -> Draft:
        kept = [rule for rule in rules_in(draft, uploads) if rule not in unwanted]
        return _with_rules(draft, kept, uploads)

    return edit


def adding_test(test: PolicyTest, uploads: Uploads) -> Edit:
    def edit(draft: Draft) -> Draft:
        suite = suite_in(draft, uploads)
        if test in suite.tests:
            return draft
        return with_suite(draft, replace(suite, tests=(*suite.tests, test)), uploads)

    return edit


def removing_tests(unwanted: Collection[PolicyTest], uploads: Uploads) -> Edit:
    def edit(draft: Draft) -> Draft:
        suite = suite_in(draft, uploads)
        kept = tuple(test for test in suite.tests if test not in unwanted)
        return with_suite(draft, replace(suite, tests=kept), uploads)

    return edit


def with_suite(draft: Draft, suite: Suite, uploads: Uploads) -> Draft:
    content = suite.to_yaml() if suite.tests else None
    return _with_text(draft, "suite", "suite.yaml", content, uploads)


def _present_file(draft: Draft, key: str, contents: str) -> str | None:
    """The name of this file, if any. One that is not here must not pass for an empty one."""
    name: str | None = draft.answers.get(key)
    if name and name not in draft.files:
        raise InputError(
            f"{name}, with this work's {contents}, is not here. Upload it or remove it first, "
            "under More settings on Set up."
        )
    return name


def _with_rules(draft: Draft, rules: Sequence[Rule], uploads: Uploads) -> Draft:
    content = write_specs(rules) if rules else None
    return _with_text(draft, "specs", "specs.json", content, uploads)


def _with_text(
    draft: Draft, key: str, usual_name: str, content: str | None, uploads: Uploads
) -> Draft:
    """Copy the draft with new content under the file's old name, by which a suite may know it."""
    if content is None:
        return draft.without_file((key,))
    name = draft.answers.get(key) or usual_name
    return draft.with_file((key,), name, uploads.keep(content.encode()))
