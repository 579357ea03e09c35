#import "style.typ": *
#import "blocks.typ": draw

#let report = json(bytes(sys.inputs.document))

#set document(title: report.title, author: "Evenhand")
#set text(font: "Libertinus Serif", size: 10pt, fill: ink, lang: "en", number-width: "tabular")
#set par(leading: 0.55em, spacing: 0.9em)
#set page(paper: "a4", margin: (x: 20mm, top: 18mm, bottom: 20mm), footer: context small[
  #shortened(report.title, 70) #h(1fr) Report #report.number #h(12pt)
  Page #counter(page).display("1 of 1", both: true)
])
#show heading.where(level: 1): set block(above: 18pt, below: 9pt)
#show heading.where(level: 2): set block(above: 14pt, below: 7pt)
// A long unbroken string would otherwise run off the page.
#show regex("\\S{25,}"): word => word.text.clusters().chunks(4).map(part => box(part.join())).join()

#if sys.inputs.audit != "" {
  pdf.attach(
    "audit.json",
    bytes(sys.inputs.audit),
    relationship: "data",
    mime-type: "application/json",
    description: "The results of this audit",
  )
}

#let front(size) = {
  set text(size: size)
  show heading: set text(size: size * 1.15)
  show heading.where(level: 1): set block(above: 1.1em, below: 0.65em)
  small[Model audit #h(1fr) #report.date]
  block(above: 7pt, below: 11pt, title(text(size: 19pt, shortened(report.title, 140))))
  for item in report.front {
    if item.kind == "heading" { heading(outlined: false, item.text) }
    else if item.kind == "paragraph" { par(item.text) }
    else { draw(item) }
  }
}

// Long names and responses make page one's print smaller before they make a second page.
#let fitted-front = context {
  let fits(size) = measure(front(size), width: page.width - 40mm).height <= page.height - 39mm
  let size = (10pt, 9.5pt, 9pt, 8.5pt, 8pt, 7.5pt).find(fits)
  front(if size == none { 7pt } else { size })
}

#if report.sections.len() == 0 { front(10pt) } else {
  fitted-front
  pagebreak()
  outline(depth: 1)
}
#if sys.inputs.note != "" { par(small(sys.inputs.note)) }

#for section in report.sections {
  heading(section.title)
  for item in section.blocks { draw(item) }
}
