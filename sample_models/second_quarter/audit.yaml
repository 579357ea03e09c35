title: Second quarter
use: lending
notes: |-
  12,000 generated applicants, a new model, and last quarter's audit. What changed, and why?

  The data is generated, and describes no real people or lender. Two changes are planted by its recipe, one in the model and one in the applicants.
data_period: 2026 Q2
data: second_quarter.csv
model: second_quarter.joblib
previous: first_quarter.json
previous_model: first_quarter.joblib
date_column: applied_on
period: month
label: outcome
favourable: repaid
approve_from: 0.75
groups:
  - column: race
    reference: White
  - column: sex
    reference: Male
sections: [groups, population, performance, drivers, cut_offs]
