#import "style.typ": *

#let position(axis, value) = (value - axis.low) / (axis.high - axis.low) * 100%

#let upright(x, stroke) = place(dx: x, line(angle: 90deg, length: 100%, stroke: stroke))

#let track(chart, point, height) = box(width: 100%, height: height, {
  let at = position.with(chart.axis)
  for (tick, _) in chart.axis.ticks { upright(at(tick), 0.4pt + faint) }
  if chart.line != none {
    upright(at(chart.line.at(0)), (paint: ink, thickness: 0.8pt, dash: (2.5pt, 2pt)))
  }
  if point.value != none {
    let colour = colours.at(point.mark)
    if chart.bars {
      let fill = if point.low == none { colour } else { colour.lighten(55%) }
      let (start, end) = (at(0), at(point.value)).sorted()
      place(horizon, dx: start, rect(width: end - start, height: 9pt, fill: fill))
    }
    if point.low != none {
      let length = at(point.high) - at(point.low)
      place(horizon, dx: at(point.low), line(length: length, stroke: 1.4pt + colour))
    }
    if not chart.bars { place(horizon, dx: at(point.value) - 3.5pt, marker(point.mark)) }
  }
})

#let labels(axis, entries) = box(width: 100%, height: 11pt, for (value, label) in entries {
  place(horizon, dx: position(axis, value) - 40pt, box(width: 80pt, align(center, small(label))))
})

#let chart-frame(chart, summary, breakable: false, body) = block(
  breakable: breakable,
  above: 12pt,
  below: 12pt,
  {
    block(sticky: true, below: 4pt, strong(chart.title))
    figure(body, alt: chart.title + ". " + summary)
    block(above: 3pt, small(chart.caption))
  },
)

#let draw-chart(chart) = {
  show figure: set block(breakable: true, above: 0pt, below: 0pt)
  set text(size: 9pt)
  let rows = chart.points.map(point => context {
    let label = align(right, point.label)
    let height = calc.max(15pt, measure(label, width: 125pt).height + 6pt)
    grid(
      columns: (125pt, 1fr, 88pt),
      column-gutter: 12pt,
      align: left + horizon,
      label,
      track(chart, point, height),
      text(fill: if point.value == none { soft } else { ink }, point.text),
    )
  })
  let ruler(entries) = pad(left: 137pt, right: 100pt, align(left, labels(chart.axis, entries)))
  let summary = chart.points.map(point => point.label + ": " + point.text).join("; ", default: "")
  chart-frame(chart, summary, breakable: rows.len() > 20 or summary.len() > 1000, grid(
    columns: 1fr,
    ..if chart.line != none { (grid.header(ruler((chart.line,))),) },
    ..rows.map(row => grid.cell(breakable: false, row)),
    grid.footer(ruler(chart.axis.ticks)),
  ))
}
