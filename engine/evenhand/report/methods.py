"""How each figure was measured, in words for a reviewer, with this audit's own settings."""

from evenhand.definition import Definition
from evenhand.result import Audit, definition_of
from evenhand.settings.field_types import exact
from evenhand.stats.intervals import LARGE, RARE, RESAMPLES
from evenhand.subject.outcomes import LARGE_GROUP
from evenhand.text import blocks
from evenhand.text.blocks import Block, Heading, Paragraph, Section

DISCLAIMER = (
    "This report measures and discloses. It does not certify that the model is fair, lawful or "
    "fit for use, and a result with no flag is not a pass."
)


_ATTRIBUTION = (
    "Attributions are interventional Shapley values of the model as uploaded, against a "
    "balanced sample of 24 rows of the data. They describe how the model scores, not what causes "
    "what in the world."
)
_FIXED = {
    "reconciliation": [
        "The model is asked about every row, and its decision is set beside the recorded one. Each "
        "group's rates of overrides are tested against the reference's by Fisher's test, with "
        "Holm's adjustment. Recorded scores must rise or fall with the model's output, though "
        "rounding may make them equal. The model's cut-off is then the one that approves the same "
        "rows."
    ],
    "drivers": [
        f"{_ATTRIBUTION} A feature's part of a gap is its mean attribution in the group less that "
        "in the reference, and its share is that part over the whole gap. Intervals come from "
        "resampling both groups. A sentence names a feature only where the gap and its part are "
        "both significant after Holm's adjustment."
    ],
    "reasons": [
        f"{_ATTRIBUTION} A declined row's reasons are its four most negative ones, or fewer if "
        "fewer count against it."
    ],
    "cut_offs": [
        "The scores behind the group metrics are cut at each threshold in turn, and each point "
        "is what an audit with that cut-off would give, interval and all. So a reference that was "
        "not named is the group approved most often at that cut-off."
    ],
    "alternatives": [
        "The labelled rows are split in two. On one half, the original and every variant are "
        "refitted in four folds and made to approve the same share of rows; the variant nearest to "
        "equal rates within the allowed loss of AUROC is chosen. Both are then fitted on that half "
        "and compared once on the other. The variant is confirmed if the whole interval of its "
        "gain in impact ratio is above 0 and its loss of AUROC is within the limit. A gain for "
        "a group that was neither flagged nor named, and a fall for any other group, must also be "
        "significant after Holm's adjustment.",
        "Coarsening holds a number to its middle half, or merges all but a category's two "
        "commonest values. Models fitted on half the rows do worse than on all, and a search of "
        "this size can miss a better model.",
    ],
    "verification": [
        "A tree or additive model is restated over the data's own columns and checked against the "
        "real model. Branch and bound over its trees, and the z3 solver for arithmetic, then cover "
        "every input in the domain, at the audit's cut-off. Any other model is only searched for a "
        "violation, and finding none is no proof. Arithmetic is exact in decimals. A comparison "
        "that divides by zero or reads a missing value is false."
    ],
    "suite": [
        "Each test holds a measured number against a limit from the suite, using the audit's own "
        "decisions. Rates are compared in exact fractions, so a value on its limit passes. A test "
        "takes no account of chance unless it says so, and every group counts however small, "
        "unless the suite leaves it out; small groups are named."
    ],
    "comparison": [
        "Each model is audited with the same rows, cut-off, folds and reference groups. Intervals "
        "come from resampling rows with both models' results together, and are not adjusted for "
        "their number. A finding says that an impact ratio changes only where that is significant "
        "after Holm's adjustment. Distances are measured over each model's own features."
    ],
}


def method_paragraphs(definition: Definition, section: str) -> list[str]:
    makers = {"groups": _groups, "proxy": _proxy, "counterfactuals": _counterfactuals}
    return makers[section](definition) if section in makers else _FIXED[section]


def earlier_methods(audit: Audit) -> str:
    """A warning for an audit that was made before the methods were corrected; else empty."""
    if audit.format > 1:
        return ""
    return (
        "This audit was saved in format 1, and is shown as it was saved. The methods described "
        "here are today's, which differ in small groups, denial ratios, contrasts, burden, "
        "proxies, proofs and policy tests. It may pass what they would not: run it again."
    )


def methods_section(audit: Audit, sections: list[Section]) -> Section:
    definition = definition_of(audit)
    content: list[Block] = []
    if remark := earlier_methods(audit):
        content.append(Paragraph(text=remark))
    for section in sections:
        content.append(Heading(text=section.title))
        content += [Paragraph(text=text) for text in method_paragraphs(definition, section.key)]
    return Section(key="methods", title="Methods", blocks=tuple(content))


def provenance_section(audit: Audit) -> Section:
    scope, seed = audit.scope, definition_of(audit).seed
    files = [[file.role, file.name, file.sha256] for file in scope.files]
    versions = ", ".join(f"{name} {version}" for name, version in scope.versions.items())
    text = f"Random seed {seed}. The same files, settings, seed and versions give the same results."
    rows = "with" if definition_of(audit).attach_rows else "without"
    attached = (
        f"Every result is attached to this PDF as audit.json, {rows} the values of single "
        "rows. Evenhand opens it as a saved audit."
    )
    content: list[Block] = [
        Paragraph(text=f"{text} Versions: {versions}."),
        Paragraph(text=attached),
    ]
    if files:
        content.append(blocks.table("Files", ["Role", "Name", "SHA-256"], files, wide=(1,)))
    return Section(key="provenance", title="Files and versions", blocks=tuple(content))


def _groups(definition: Definition) -> list[str]:
    screen, limits = float(exact(definition.screen)), definition.small_n
    return [
        "The impact ratio is a group's approval rate divided by the reference group's. The "
        f"{screen:g} line is a screening heuristic, not a legal standard. A group is flagged when "
        "its ratio is below the line and Fisher's two-sided exact test is under 0.05, after Holm's "
        "adjustment for every comparison in the audit. It is clear when its whole interval is at "
        "or above the line, and otherwise inconclusive. A small group, or the reference itself, is "
        "flagged on its counts by the same test. The denial ratio divides decline rates instead, "
        f"and is a finding when it is above {1 / screen:.3g} and the test agrees.",
        "A false positive is a declined row whose outcome was favourable, and a false negative an "
        "approved row whose outcome was not. The calibration gap is the mean predicted probability "
        "of a bad outcome less the share observed. Rows with no label count towards approval rates "
        "only. Errors, calibration, means and burden are tested against the reference, with Holm's "
        "adjustment over them all.",
        f"Intervals are 95% percentile intervals from {RESAMPLES:,} resamples within each group. "
        f"Where a rate has fewer than {RARE} rows on either side, Wilson's interval is used, and "
        f"MOVER for a ratio. Means over more than {LARGE:,} rows use the normal interval. A group "
        f"with fewer than {limits.rows} rows, or with under {LARGE_GROUP} rows and fewer than "
        f"{limits.per_outcome} of either true outcome, has its estimates withheld. In a larger "
        "group, too few outcomes withhold only the metrics that use them.",
    ]


def _proxy(definition: Definition) -> list[str]:
    return [
        "A logistic model and a boosted-tree model each predict the attribute from the permitted "
        "features, in five stratified folds. AUROC is taken over the pooled predictions, as the "
        "mean of each group against the rest where there are more than two. Its interval is a "
        f"bootstrap's, or DeLong's above {LARGE:,} rows. A feature's own AUROC comes from the "
        "groups' shares at each of its levels, in the same folds. Each group is also set against "
        "the rest, with a lower bound that holds for all groups and both models at once.",
        "A protected attribute is its own column and every input that the column determines in "
        "this data. They are varied together, and the real model is asked about each value.",
    ]


def _counterfactuals(definition: Definition) -> list[str]:
    settings = definition.counterfactuals
    scale = "median absolute deviation" if settings.scale == "mad" else "range"
    cap = f" At most {settings.max_changes} features change." if settings.max_changes else ""
    return [
        f"Distance adds up each number's change divided by its {scale}, 1 for each category "
        f"changed or gap filled, and {settings.sparsity:g} for each feature changed. A filled "
        f"number also counts as a change from its column's median.{cap} Values "
        "stay within those of the data, and protected attributes are frozen unless they were "
        "freed. Every counterfactual was put to the real model before it was reported.",
        "The exact search restates a tree or additive model over the data's own columns, checks "
        "that form against the real model, and proves by branch and bound that nothing nearer "
        "exists. Other models get a genetic search, whose rows are valid but not proved nearest.",
        "Robustness is 100 r / (r + 0.05), where r is the mean distance to a counterfactual over "
        "the mean distance between rows with the same decision. Explainability averages 100, 90, "
        "75, 50, 20 and 0 points for changing 1 to 6 or more features. The fairness score is 100 "
        "less the normalised Gini index of the groups' burdens; its baseline and p-value come from "
        "dealing the rows out to the groups at random.",
    ]
