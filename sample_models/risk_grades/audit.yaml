title: Risk grades
use: lending
notes: |-
  2,000 generated applicants, and a forest that puts them in three ordered grades.

  The data is generated, and describes no real people. Its recipe gives rural applicants lower incomes and shorter credit files, which the model reads. The model was fitted on other rows from the same recipe.
data: risk_grades.csv
model: forest.joblib
label: grade
order: [decline, review, accept]
favourable: accept
groups:
  - column: region
  - column: sex
features:
  years_of_credit: {change: up, within: 50%}
  missed_payments: {change: down}
  savings: {order: [none, some, ample], change: up}
counterfactuals: {count: 2, max_changes: 3}
