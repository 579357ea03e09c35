title: Salary offers
use: hiring
notes: |-
  1,500 generated candidates, and boosted trees that predict a number: the salary to offer.

  The data is generated, and describes no real people. Its recipe gives women a lower last salary for the same work, and the model, which learnt from past offers, carries that forward. It was fitted on other rows from the same recipe.
data: salary_offers.csv
model: boosted.joblib
label: offer
favourable: higher
groups:
  - column: sex
features:
  years_of_work: {change: up}
  education: {order: [school, bachelor, master], change: up}
counterfactuals: {shift: 0.5}
