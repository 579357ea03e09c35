#import "style.typ": *
#import "charts.typ": draw-chart
#import "plots.typ": draw-plot
#import "group-chart.typ": draw-group-chart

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

#let draw-facts(data) = block(above: 8pt, below: 8pt, grid(
  columns: (auto, 1fr),
  column-gutter: 12pt,
  row-gutter: 0.55em,
  align: top,
  ..data.facts.map(((label, value)) => (text(fill: soft, label), value)).flatten(),
))

#let labelled(remark) = {
  [#strong[#remark.label:] #remark.words]
  if remark.warning != "" { block(above: 4pt, emph(remark.warning)) }
}

#let draw-remark(remark) = if remark.label == "" { par(remark.words) } else {
  block(fill: wash, inset: 7pt, width: 100%, above: 8pt, below: 8pt, labelled(remark))
}

#let draw-response(remark) = block(
  above: 5pt,
  inset: (left: 6pt, y: 2pt),
  stroke: (left: 1.5pt + faint),
  text(size: 0.92em, labelled(remark)),
)

#let draw-entry(entry) = {
  let length = entry.responses.map(remark => remark.words.len()).sum(default: entry.text.len())
  block(breakable: length > 1500, spacing: 0.95em, grid(
    columns: (21pt, 1fr),
    strong(entry.number),
    {
      text(weight: if entry.level == "note" { "regular" } else { "bold" }, entry.headline)
      h(4pt) + " " + box(small[#marker(entry.level, size: 5.5pt) #entry.level_label])
      if entry.text != "" { block(above: 0.55em, entry.text) }
      if entry.references != "" { block(above: 0.55em, small(entry.references)) }
      for remark in entry.responses { draw-response(remark) }
    },
  ))
}

#let draw-sign-off(form) = block(breakable: false, above: 12pt, {
  let rule = line(length: 100%, stroke: 0.5pt + ink)
  let blank(label) = [#v(24pt) #rule #v(-5pt) #small(label)]
  let tick(decision) = box[#box(baseline: 1pt, square(size: 9pt, stroke: 0.6pt + ink)) #h(3pt) #decision]
  form.decisions.map(tick).join(h(20pt))
  block(above: 14pt, small(form.conditions))
  for _ in range(4) { block(above: 20pt, rule) }
  grid(
    columns: (2fr, 2fr, 1fr),
    column-gutter: 14pt,
    ..form.signers.map(signer => (signer, "Signature", "Date")).flatten().map(blank),
  )
})

#let draw(item) = (
  heading: data => heading(level: 2, data.text),
  paragraph: data => block(sticky: data.text.len() < 400, par(data.text)),
  tiles: draw-tiles,
  table: draw-table,
  chart: draw-chart,
  plot: draw-plot,
  group_chart: draw-group-chart,
  facts: draw-facts,
  bullets: data => list(..data.items),
  remark: draw-remark,
  entry: draw-entry,
  sign_off: draw-sign-off,
).at(item.kind)(item)
