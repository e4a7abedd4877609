// The maps of where robots waited, and of what was missed.
for (const svg of document.querySelectorAll("svg[data-layer]")) {
  const view = new MapView(svg, trace);
  const draw = () => view.drawStill(svg.dataset.layer);
  svg.closest("figure").querySelector("button").onclick = () => view.save(svg.dataset.layer);
  addEventListener("resize", draw);
  draw();
}
