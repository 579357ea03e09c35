#import "style.typ": *
#import "charts.typ": draw-chart
#import "plots.typ": draw-plot

#let draw-table(data) = {
  set text(size: 9pt)
  set par(leading: 0.45em)
  let places = range(data.columns.len())
  // A column that is sized to a long name would leave the others no room.
  let is-wide(place) = place in data.wide or (
    data.columns.at(place),
    ..data.rows.map(row => row.at(place).text),
  ).any(string => string.clusters().len() > 30)
  let cell(entry) = {
    entry.text
    if entry.detail != "" { linebreak() + text(size: 7.5pt, fill: soft, entry.detail) }
  }
  let is-long = data.rows.len() > 8 or data.rows.flatten().map(entry => entry.text.len()).sum(default: 0) > 800
  block(breakable: is-long, above: 12pt, below: 12pt, {
    block(sticky: true, below: 4pt, strong(data.title))
    table(
      columns: places.map(place => if is-wide(place) { 1fr } else { auto }),
      align: (x, _) => if x == 0 or x in data.wide { left } else { right },
      inset: (x: 5pt, y: 4pt),
      stroke: (_, y) => (bottom: if y == 0 { 0.6pt + ink } else { 0.4pt + faint }),
      table.header(..data.columns.map(strong)),
      ..data.rows.flatten().map(entry => table.cell(breakable: entry.text.len() > 400, cell(entry))),
    )
    if data.note != "" { block(above: 5pt, small(data.note)) }
  })
}

#let draw-tiles(data) = block(breakable: false, sticky: true, grid(
  columns: data.tiles.map(_ => 1fr),
  column-gutter: 8pt,
  fill: wash,
  inset: 8pt,
  ..data.tiles.map(tile => {
    [#strong(tile.label) #h(1fr) #text(size: 14pt, weight: "bold", tile.value)]
    block(above: 5pt, below: 5pt, text(size: 9pt, tile.detail))
    small(tile.meaning)
  }),
))

#let draw(item) = (
  heading: data => heading(level: 2, data.text),
  paragraph: data => block(sticky: data.text.len() < 400, par(data.text)),
  tiles: draw-tiles,
  table: draw-table,
  chart: draw-chart,
  plot: draw-plot,
).at(item.kind)(item)

#let draw-answer(answer) = block(above: 5pt, inset: (left: 6pt, y: 2pt), stroke: (left: 1.5pt + faint), {
  set text(size: 9pt)
  [#strong[#answer.heading:] #answer.response]
  if answer.remark != "" { block(above: 4pt, emph(answer.remark)) }
})

#let is-long(answer) = answer != none and answer.response.len() > 1000

#let draw-finding(finding, detailed: true) = block(breakable: is-long(finding.answer), spacing: 7pt, grid(
  columns: (58pt, 1fr),
  text(size: 8.5pt)[#marker(finding.level, size: 6pt) #h(2pt) #finding.label],
  {
    text(weight: if finding.level == "note" { "regular" } else { "bold" }, finding.headline)
    if detailed and finding.detail != "" { block(above: 4pt, text(size: 9pt, finding.detail)) }
    if detailed and finding.answer != none { draw-answer(finding.answer) }
  },
))
