# Limits that the logistic model keeps. It misses those in failing_suite.yaml.
suite:
  name: Example limits
  tests:
    - type: minimum_accuracy
      params: {metric: roc_auc, threshold: 0.75}
    - type: statistical_parity
      params: {protected: sex, pos_label: good, max_diff: 0.1, min_ratio: 0.8}
    - type: excluded_no_effect
      params: {columns: [sex, age, foreign_worker, telephone]}
    - type: no_null
