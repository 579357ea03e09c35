title: Hiring screen
use: hiring
notes: |-
  4,000 generated candidates with a screening tool's scores, compared job by job, and the tables of Local Law 144.

  The data is generated, and describes no real people or employer.
data: hiring.csv
id: candidate_id
score: screening_score
favourable: higher
approve_above: median
groups:
  - column: sex
    unknown: [Declined to say]
  - column: race
    unknown: [Declined to say]
    reference: White
within: job
local_law_144: {sex: sex, race: race}
