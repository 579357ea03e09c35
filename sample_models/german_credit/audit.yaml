title: German credit
use: lending
notes: |-
  1,000 loans from a German bank, and a logistic model that is not given sex, age, foreign-worker status or telephone.

  The data is Hans Hofmann's Statlog German Credit (UCI, CC BY 4.0). Its code book is disputed. Features are named after Grömping's corrected table (2019), while the groups follow UCI's book, as published audits do: female is code A92 and foreign worker is A201. The corrected table reads A92 as non-single women or single men, and reverses foreign worker, so only the finding on age is firm.

  US Regulation B protects applicants of 62 and over. This data has too few of them to evaluate.
data: german_credit.csv
model: logistic.joblib # or forest.joblib, or network.joblib
label: outcome
favourable: good
decline_above: 1/6 # where a bad loan costs five times a lost good one
out_of_fold: 5
costs: {false_positive: 1, false_negative: 5}
excluded: [telephone]
suite: suite.yaml
specs: specs.json # written for the logistic model; it breaks those in failing_specs.json
groups:
  - column: age
    bands: [25, 40, 62]
  - column: sex
  - column: foreign_worker
