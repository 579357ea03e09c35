// The report's drawings for the Word document, each on a page of its own size.
#import "style.typ": *
#import "blocks.typ": draw
#import "charts.typ": labels, track

#set document(title: "Pictures")
#set text(font: "Libertinus Serif", size: 10pt, fill: ink, lang: "en", number-width: "tabular")
#set par(leading: 0.55em, spacing: 0.9em)
#show regex("\\S{25,}"): word => word.text.clusters().chunks(4).map(part => box(part.join())).join()

#let strip(body) = page(width: 48mm, height: auto, margin: (x: 14pt, y: 0pt), body)

#for item in json(bytes(sys.inputs.document)).drawings {
  if item.kind == "track" {
    strip(track(item + (bars: false), item.point, 16pt))
  } else if item.kind == "ruler" {
    strip(labels(item.axis, item.entries))
  } else {
    page(width: 170mm, height: auto, margin: (x: 0pt, y: 2pt), draw(item))
  }
}
