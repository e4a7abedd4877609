(() => {
  const galleries = readJson("plot-data");
  const CONFIG = { responsive: true, displayModeBar: false };

  function panelOf([title, figure], name, isLogarithmic) {
    const plot = element("div", { style: `height: ${figure.layout.height}px` });
    const save = element("button", {}, "Save SVG");
    save.onclick = async () => {
      const size = { width: Math.max(plot.clientWidth, 640), height: figure.layout.height };
      download(`${name} ${title}`.trim(), await Plotly.toImage(plot, { format: "svg", ...size }));
    };
    const layout = structuredClone(figure.layout);
    if (isLogarithmic) layout.yaxis.type = "log";
    const node = element("figure", {}, element("figcaption", {}, element("b", {}, title), save), plot);
    return { node, draw: () => Plotly.newPlot(plot, figure.data, layout, CONFIG) };
  }

  for (const gallery of document.querySelectorAll(".gallery")) {
    const views = galleries[gallery.dataset.kind];
    const [choice, logarithmic, holder] = ["select", "input", ".panels"].map((part) => gallery.querySelector(part));
    gallery.onchange = () => {
      holder.querySelectorAll(".js-plotly-plot").forEach((plot) => Plotly.purge(plot));
      const name = `${gallery.dataset.kind} ${choice.value}`;
      const panels = views[choice.value].map((panel) => panelOf(panel, name, logarithmic?.checked));
      holder.replaceChildren(...panels.map((panel) => panel.node));
      panels.forEach((panel) => panel.draw());
    };
    gallery.onchange();
  }
})();
