suite:
  name: Example limits that are missed
  tests:
    - type: no_flagged_group
      params: {protected: age, bands: [25, 40, 62], pos_label: good}
    - type: proxy_auroc
      params: {protected: sex, max_auroc: 0.6}
    - type: minimum_accuracy
      params: {threshold: 0.9}
