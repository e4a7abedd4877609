// Draws each gallery's chosen view.
(() => {
  const CONFIG = { responsive: true, displayModeBar: false };
  const PRINTED_WIDTH = 660; // px, which fit on A4 and on Letter
  const galleries = readJson("plot-data");
  // On a touch screen, a swipe must scroll the page.
  const dragmode = matchMedia("(any-pointer: coarse)").matches ? false : "zoom";
  let isPrinting = false;

  // A trade-off shows the thresholds as the reader has moved them.
  function asMoved({ data, layout }) {
    if (!layout.meta || !thresholds.values.size) return data;
    const [points, threshold, ...others] = data;
    const looks = points.customdata.map((index) => layout.meta.markers[thresholds.verdicts[index]]);
    const marker = {
      ...points.marker,
      symbol: looks.map(({ symbol }) => symbol),
      color: looks.map(({ color }) => color),
    };
    const value = thresholds.values.get(layout.meta.limit) ?? threshold.y[0];
    return [
      { ...points, marker },
      { ...threshold, y: [value, value] },
      ...others.filter(({ name }) => name !== "best"),
    ];
  }

  function panelOf([title, figure], name, isLogarithmic) {
    const plot = element("div", { class: "picture", role: "img", "aria-label": `${name} ${title}`.trim() });
    const [reset, save] = [element("button", { hidden: "" }, "Reset zoom"), element("button", {}, "Save SVG")];
    const draw = () => {
      const layout = { ...structuredClone(figure.layout), dragmode, ...(isPrinting && { width: PRINTED_WIDTH }) };
      if (isLogarithmic) layout.yaxis.type = "log";
      // A narrow plot's legend takes several rows.
      if (!isPrinting && plot.clientWidth < 500) layout.height += 16 * Math.min(figure.data.length, 12);
      reset.hidden = true;
      Plotly.newPlot(plot, asMoved(figure), layout, CONFIG);
      plot.on("plotly_relayout", (changes) => {
        if (Object.keys(changes).some((key) => key.includes(".range"))) reset.hidden = false;
      });
    };
    reset.onclick = draw;
    save.onclick = async () => {
      const size = { width: Math.max(plot.clientWidth, 640), height: figure.layout.height };
      download(`${name} ${title}`.trim(), await Plotly.toImage(plot, { format: "svg", ...size }));
    };
    const caption = element("figcaption", {}, element("b", {}, title), reset, save);
    return { node: element("figure", {}, caption, plot), plot, draw };
  }

  function show(gallery) {
    const { kind } = gallery.dataset;
    const [choice, logarithmic, holder] = ["select", "input", ".panels"].map((part) => gallery.querySelector(part));
    let panels = [];
    const redraw = () => {
      for (const { draw } of panels) draw();
    };
    link.bind({ [kind]: choice, ...(logarithmic && { log: logarithmic }) }, () => {
      for (const { plot } of panels) Plotly.purge(plot);
      panels = galleries[kind][choice.value].map((each) =>
        panelOf(each, `${kind} ${choice.value}`, logarithmic?.checked),
      );
      holder.replaceChildren(...panels.map(({ node }) => node));
      redraw();
    });
    if (kind === "tradeoff") designs.changes.addEventListener("verdicts", redraw);
    return redraw;
  }

  const redraws = [...document.querySelectorAll(".gallery")].map(show);
  function layOut(forPrint) {
    isPrinting = forPrint;
    for (const redraw of redraws) redraw();
  }
  addEventListener("beforeprint", () => layOut(true));
  addEventListener("afterprint", () => requestAnimationFrame(() => layOut(false))); // once the screen's layout is back
})();
