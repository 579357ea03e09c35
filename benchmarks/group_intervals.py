"""Adult's group intervals beside Fairlearn's MetricFrame. Fairlearn takes about 20 minutes."""

import runpy

from fairlearn import metrics
from threadpoolctl import threadpool_limits

from benchmarks.measuring import cpu_seconds, print_table
from evenhand.analyses.groups.analysis import analyse_groups
from evenhand.data.samples import FOLDER
from evenhand.definition import definition_from
from evenhand.models.decisions import Decisions, Truth
from evenhand.models.rule import DecisionRule
from evenhand.stats.intervals import RESAMPLES
from evenhand.subject.grouping import build_groupings
from evenhand.subject.population import Population


def main():
    recipe = runpy.run_path(str(FOLDER / "adult" / "recipe.py"))
    frame = recipe["load_data"]()
    (model,) = recipe["fit_models"](frame).values()
    approved = model.predict(frame) == ">50K"
    good = (frame["income"] == ">50K").to_numpy()
    definition = definition_from({"groups": ["sex", "race", {"cross": ["sex", "race"]}]})

    def evenhand():
        rule = DecisionRule("classification", ("<=50K", ">50K"), (1,))
        groupings = build_groupings(frame, definition.groups)
        truth = Truth(known=good | ~good, good=good)
        population = Population(len(frame), groupings, truth, definition.small_n)
        return analyse_groups(population, rule, Decisions(approved), definition)

    def fairlearn():
        return metrics.MetricFrame(
            metrics={
                "approval_rate": metrics.selection_rate,
                "good_declined": metrics.false_negative_rate,
                "bad_approved": metrics.false_positive_rate,
            },
            y_true=good.astype(int),
            y_pred=approved.astype(int),
            sensitive_features=frame[["sex", "race"]],
            n_boot=RESAMPLES,
            ci_quantiles=[0.025, 0.975],
            random_state=0,
        )

    with threadpool_limits(1):
        ours, our_time = cpu_seconds(evenhand)
        theirs, their_time = cpu_seconds(fairlearn)
    low, high = (bound["approval_rate"] for bound in theirs.by_group_ci)
    apart = max(
        max(abs(rate.low - low[key]), abs(rate.high - high[key]))
        for group in ours.groups
        if (rate := group.metrics.approval_rate) and group.grouping == "sex by race"
        for key in [tuple(group.group.split(", "))]
    )
    print_table(
        ["Resamples", "Evenhand", "Fairlearn", "Ratio", "Approval limits differ by at most"],
        [
            [
                RESAMPLES,
                f"{our_time:.3f} s",
                f"{their_time:.0f} s",
                f"{their_time / our_time:,.0f}",
                f"{apart:.4f}",
            ]
        ],
    )


if __name__ == "__main__":
    main()
