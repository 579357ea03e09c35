// Colours of text and grid come from the style sheet, so they follow the theme with no redrawing.
const theme = {
  paper_bgcolor: "transparent",
  plot_bgcolor: "transparent",
  font: { family: getComputedStyle(document.body).fontFamily },
};
const config = { displayModeBar: false, responsive: true };

for (const place of document.querySelectorAll("[data-figure]")) {
  const { data, layout } = JSON.parse(place.dataset.figure);
  place.style.height = `${layout.height}px`;
  place.closest("figure").classList.add("is-live");
  Plotly.newPlot(place, data, { ...layout, template: { layout: theme } }, config);
}
