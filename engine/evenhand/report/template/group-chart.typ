#import "style.typ": *
#import "charts.typ": labels, track

// A long figure has its interval below it, which leaves the drawing its width.
#let figure-of(point) = {
  point.text
  if point.interval != "" {
    if point.text.len() + point.interval.len() > 20 { linebreak() } else { " " }
    text(size: 0.88em, fill: soft)[(#point.interval)]
  }
}

// A real table, so that a screen reader reads its figures. The drawing only repeats them.
#let draw-group-chart(chart) = {
  set text(size: 0.9em)
  set par(leading: 0.4em)
  let drawing = chart + (bars: false)
  let (group, people, rate, measure-title, verdict) = chart.columns
  let ruler(entries) = pdf.artifact(align(left, labels(chart.axis, entries)))
  let rows = ()
  for (place, row) in chart.rows.enumerate() {
    let is-first = place == 0 or chart.rows.at(place - 1).grouping != row.grouping
    if is-first {
      rows += (
        table.hline(stroke: 0.4pt + faint),
        table.cell(colspan: 6, inset: (x: 0pt, top: 4pt, bottom: 1pt), emph(row.grouping)),
      )
    }
    let point = row.point
    rows += (
      point.label,
      row.people,
      row.rate,
      table.cell(inset: (x: 10pt, y: 0pt), context pdf.artifact(track(drawing, point, 1.5em.to-absolute()))),
      figure-of(point),
      text(weight: if point.mark == "flag" { "bold" } else { "regular" }, row.verdict),
    )
  }
  let longest(field) = calc.max(0, ..chart.rows.map(row => field(row).clusters().len()))
  block(above: 11pt, below: 9pt, breakable: false, {
    block(below: 4pt, text(size: 1.11em, strong(chart.title)))
    table(
      columns: (
        if longest(row => row.point.label) > 24 { 112pt } else { auto },
        auto, auto, 1fr, auto, auto,
      ),
      align: (x, _) => horizon + if x in (1, 2) { right } else { left },
      inset: (x: 3.5pt, y: 2.5pt),
      stroke: none,
      table.header(
        strong(group),
        strong(people),
        strong(rate),
        table.cell(inset: (x: 10pt, y: 0pt), ruler((chart.line,))),
        strong(measure-title),
        strong(verdict),
      ),
      ..rows,
      table.hline(stroke: 0.4pt + faint),
      table.cell(colspan: 3)[],
      table.cell(inset: (x: 10pt, y: 0pt), ruler(chart.axis.ticks)),
      table.cell(colspan: 2)[],
    )
    block(above: 3pt, small(chart.caption))
  })
}
