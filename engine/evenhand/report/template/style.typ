// Colours from Okabe and Ito's palette, which colour-blind readers can tell apart.
#let ink = rgb("#1d2733")
#let soft = rgb("#566270")
#let faint = rgb("#d5dae0")
#let wash = rgb("#f3f5f7")
#let colours = (
  flag: rgb("#c44e00"),
  caution: rgb("#b87d00"),
  plain: rgb("#0072b2"),
  note: rgb("#0072b2"),
  muted: soft,
)

// Each mark has its own shape, so that colour is never the only signal.
#let marker(mark, size: 7pt) = {
  let fill = colours.at(mark)
  let half = size / 2
  box(width: size, height: size, if mark == "flag" {
    polygon(fill: fill, (half, -0.5pt), (size + 0.5pt, half), (half, size + 0.5pt), (-0.5pt, half))
  } else if mark == "caution" {
    polygon(fill: fill, (half, 0pt), (size, size), (0pt, size))
  } else if mark == "muted" {
    square(size: size, fill: fill)
  } else {
    circle(radius: half, fill: fill)
  })
}

#let small(body) = text(size: 8.5pt, fill: soft, body)

#let shortened(string, limit) = {
  let letters = string.clusters()
  if letters.len() <= limit { string } else { letters.slice(0, limit - 1).join() + "…" }
}
