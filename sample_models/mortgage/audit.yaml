title: Mortgage decisions
use: lending
notes: |-
  6,000 generated applications with a lender's decisions and rates. Does a gap survive the credit factors?

  The data is generated, and describes no real people or lender.
data: mortgage.csv
id: application_id
where:
  action: [approved, denied]
decision: action
favourable: approved
groups:
  - name: race and ethnicity
    first_of:
      - {column: ethnicity, values: [Hispanic]}
      - {column: race}
    unknown: [Not provided]
    reference: White
  - column: sex
    reference: Male
controls: [credit_score, debt_ratio, ltv]
within: product
amounts:
  - {column: interest_rate, better: lower, tolerance: 0.125}
names:
  ltv: loan to value
