#import "style.typ": *
#import "blocks.typ": draw, draw-finding

#let report = json(bytes(sys.inputs.document))

#set document(title: report.title, author: "Evenhand")
#set text(font: "Libertinus Serif", size: 10pt, fill: ink, lang: "en", number-width: "tabular")
#set par(leading: 0.55em, spacing: 0.9em)
#set page(paper: "a4", margin: (x: 20mm, top: 18mm, bottom: 20mm), footer: context small[
  #shortened(report.title, 90) #h(1fr) Page #counter(page).display("1 of 1", both: true)
])
#show heading.where(level: 1): set block(above: 18pt, below: 9pt)
#show heading.where(level: 2): set block(above: 14pt, below: 7pt)
// A long unbroken string would otherwise run off the page.
#show regex("\\S{25,}"): word => word.text.clusters().chunks(4).map(part => box(part.join())).join()

#pdf.attach(
  "audit.json",
  bytes(sys.inputs.audit),
  relationship: "data",
  mime-type: "application/json",
  description: "The results of this audit",
)

#let front-heading(body) = {
  show heading: set text(size: 12pt)
  show heading: set block(above: 13pt, below: 7pt)
  heading(outlined: false, body)
}

// Page one with `detailed` findings in full, `shown` in all, and `gaps` of what was not assessed.
#let front(detailed, shown, gaps) = {
  let more(count) = if count > 0 { small[And #count more, listed overleaf.] }
  small[Model audit #h(1fr) #report.date]
  block(above: 7pt, below: 11pt, title(text(size: 19pt, shortened(report.title, 140))))
  grid(
    columns: (58pt, 1fr),
    row-gutter: 6pt,
    ..report.audited.map(((label, value)) => (small(label), shortened(value, 300))).flatten(),
  )
  block(fill: wash, inset: 8pt, width: 100%, above: 11pt, report.disclaimer)
  front-heading[Findings]
  if report.findings.len() == 0 [There are no findings. That is not a pass.]
  for (place, finding) in report.findings.slice(0, shown).enumerate() {
    draw-finding(finding, detailed: place < detailed)
  }
  more(report.findings.len() - shown)
  front-heading[What could not be assessed]
  if report.gaps.len() == 0 [Every analysis that was asked for could be carried out.]
  list(..report.gaps.slice(0, gaps).map(gap => shortened(gap, 300)))
  more(report.gaps.len() - gaps)
}

// Detail gives way first, then the least important findings, until page one fits.
#let fitted(size) = {
  let (findings, gaps) = (report.findings.len(), report.gaps.len())
  let (most, few) = (calc.min(findings, 25), calc.min(gaps, 6))
  let kept = calc.min(findings, 3)
  let plans = (
    (most, most, gaps),
    ..range(most, kept - 1, step: -1).map(detailed => (detailed, most, few)),
    ..range(most, kept - 1, step: -1).map(shown => (kept, shown, few)),
  )
  let fits(plan) = measure(front(..plan), width: size.width).height <= size.height
  let plan = plans.find(fits)
  if plan == none { (0, kept, calc.min(gaps, 3)) } else { plan }
}

#context {
  let plan = fitted((width: page.width - 40mm, height: page.height - 40mm))
  front(..plan)
  pagebreak()
  outline(depth: 1)
  if plan.at(0) < report.findings.len() {
    heading[All findings]
    for finding in report.findings { draw-finding(finding) }
  }
  if plan.at(2) < report.gaps.len() or report.gaps.any(gap => gap.clusters().len() > 300) {
    heading[All that could not be assessed]
    list(..report.gaps)
  }
}

#let scope = report.scope.map(paragraph => paragraph.trim()).filter(paragraph => paragraph != "")
#if scope.len() > 0 {
  heading[Scope]
  for paragraph in scope { par(paragraph) }
}

#for section in report.sections {
  heading(section.title)
  for item in section.blocks { draw(item) }
}

#block(breakable: false, {
  heading[Sign-off]
  [Signing records that this report was read. It does not certify the model.]
  let blank(label) = [#v(26pt) #line(length: 100%, stroke: 0.5pt + ink) #v(-4pt) #small(label)]
  grid(
    columns: (2fr, 2fr, 1fr),
    column-gutter: 14pt,
    ..("Prepared by", "Signature", "Date", "Reviewed by", "Signature", "Date").map(blank),
  )
})
