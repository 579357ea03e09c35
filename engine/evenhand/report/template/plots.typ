#import "style.typ": *
#import "charts.typ": chart-frame, labels, position

// Lines differ in their dashes as well as their colours.
#let line-styles = (
  (colours.plain, "solid"),
  (colours.flag, "dashed"),
  (rgb("#009e73"), "dotted"),
  (rgb("#cc79a7"), "dash-dotted"),
  (colours.caution, "loosely-dashed"),
  (ink, "loosely-dotted"),
).map(((paint, dash)) => (paint: paint, dash: dash, thickness: 1.4pt))

#let draw-plot(plot) = {
  set text(size: 9pt)
  let across = position.with(plot.x_axis)
  let down(value) = 100% - position(plot.y_axis, value)
  let at(point) = (across(point.at(0)), down(point.at(1)))
  let guide = (paint: ink, thickness: 0.8pt, dash: (2.5pt, 2pt))
  let style(place) = line-styles.at(calc.rem(place, line-styles.len()))
  let area = box(width: 100%, height: 125pt, {
    set align(left)
    for (tick, label) in plot.y_axis.ticks {
      place(dy: down(tick), line(length: 100%, stroke: 0.4pt + faint))
      place(dx: -54pt, dy: down(tick) - 3pt, box(width: 50pt, align(right, small(label))))
    }
    if plot.level != none {
      place(dy: down(plot.level.at(0)), line(length: 100%, stroke: guide))
      place(right, dy: down(plot.level.at(0)) + 3pt, small(plot.level.at(1)))
    }
    if plot.upright != none {
      place(dx: across(plot.upright.at(0)), line(angle: 90deg, length: 100%, stroke: guide))
    }
    for (number, series) in plot.series.enumerate() {
      for run in series.points.split(none).filter(run => run.len() > 0) {
        if series.mark == none {
          let steps = run.slice(1).map(point => curve.line(at(point)))
          place(curve(stroke: style(number), curve.move(at(run.first())), ..steps))
        } else {
          for (x, y) in run.map(at) { place(dx: x - 3pt, dy: y - 3pt, marker(series.mark, size: 6pt)) }
        }
      }
    }
  })
  let key = plot.series.enumerate().map(((number, series)) => box({
    if series.mark == none { box(baseline: -2.5pt, line(length: 20pt, stroke: style(number))) } else { marker(series.mark, size: 6pt) }
    h(3pt) + series.label
  }))
  let summary = plot.y_title + " against " + plot.x_title
  chart-frame(plot, summary, pad(left: 45pt, right: 15pt, grid(
    columns: 1fr,
    align: left,
    ..if key.len() > 1 { (pad(bottom: 3pt, key.join(h(10pt) + " ")),) },
    place(dx: -45pt, dy: 3pt, small(plot.y_title))
      + labels(plot.x_axis, ()),
    labels(plot.x_axis, if plot.upright == none { () } else { (plot.upright,) }),
    area,
    labels(plot.x_axis, plot.x_axis.ticks),
    align(center, pad(top: 2pt, small(plot.x_title))),
  )))
}
