title: Credit scorecard
use: lending
notes: |-
  3,000 generated applicants, and a scorecard that gives points for each band of five characteristics.

  The data is generated, and describes no real people. Its recipe gives young applicants shorter credit files, which the scorecard reads. The scorecard was fitted on other rows from the same recipe.
data: scorecard.csv
model: scorecard.joblib
label: outcome
favourable: repaid
approve_from: 0.75
specs: specs.json
groups:
  - column: age
    bands: [25, 40, 62]
  - column: sex
features:
  months_on_file: {change: up}
