title: Adult income
notes: |-
  32,561 people from the 1994 US census, and boosted trees that predict a high income without being given sex or race.

  The data is Barry Becker and Ronny Kohavi's Adult (UCI, CC BY 4.0). A predicted income above $50,000 stands in for approval. The model was trained on these same rows, so its error rates are a little better than they would be on new people.
data: adult.csv
model: boosted.joblib
label: income
favourable: ">50K"
groups:
  - column: sex
  - column: race
    merge:
      American Indian or Alaska Native: [Amer-Indian-Eskimo]
      Asian or Pacific Islander: [Asian-Pac-Islander]
  - name: sex by race
    cross: [sex, race]
