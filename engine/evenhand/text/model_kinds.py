"""A model's kind as a reader knows it, from the names of its classes."""

import re

# The first that matches is taken, so an ensemble stands before the models that it may hold.
_KINDS = {
    r"Scorecard": "a scorecard",
    r"ExplainableBoosting": "an explainable boosting machine",
    r"Voting|Stacking|Bagging|EasyEnsemble": "a combination of models",
    r"AdaBoost|RUSBoost": "a boosted combination of models",
    r"Forest|ExtraTrees|XGBRF": "a forest of decision trees",
    r"GradientBoosting|XGB|LGBM|LightGBM|CatBoost": "a set of boosted trees",
    r"(Decision|Extra)Tree": "a decision tree",
    r"LogisticRegression|Logit\b": "a logistic regression",
    r"Probit\b": "a probit regression",
    r"MLP": "a neural network",
    r"SV[CR]\b": "a support vector machine",
    r"Neighbors": "a nearest-neighbour model",
    r"[a-z]NB\b": "a naive Bayes model",
    r"\bGLM\b|(Poisson|Gamma|Tweedie)Regressor": "a generalised linear model",
    r"Linear(Regression|Discriminant)|Ridge(CV|Classifier\w*)?\b(?<!KernelRidge)|Lasso|ElasticNet"
    r"|SGD|\b[OWG]LS\b": "a linear model",
    r"statsmodels OrderedModel": "an ordinal regression",
    r"statsmodels QuantReg": "a quantile regression",
    r"statsmodels RLM": "a robust linear model",
    r"statsmodels \w*(Poisson|NegativeBinomial)": "a regression for counts",
    r"statsmodels ": "a regression model",
    r"HostedModel": "a model behind a web service",
    r"OnnxModel": "a model in the ONNX format",
}
_UNKNOWN_KIND = "a model of unrecognised kind"


def kind_in_words(description: str) -> str:
    """The kind of a model that is saved as, say, `LogisticRegression in a pipeline`."""
    classes, mark, environment = description.partition(", run by ")
    kinds = (kind for pattern, kind in _KINDS.items() if re.search(pattern, classes))
    kind = next(kinds, _UNKNOWN_KIND)
    if "Calibrated" in classes:
        kind += " (calibrated)"
    return f"{kind}{mark}{environment}"
