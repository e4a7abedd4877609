// The study's designs as rows of cells, and how each kind of cell is shown.
const designs = (() => {
  const { columns, rows, price, lines, bills } = readJson("table-data");
  const percent = (share) => `${Math.round(100 * share)}`;

  const CELLS = {
    rank: ([rank, status, error]) =>
      status === "failed"
        ? element("td", { class: "rank missed", title: error }, `${rank} failed`)
        : element("td", { class: "rank" }, `${rank}${status === "front" ? " ★" : ""}`),
    figure: (cell, { unit }) => {
      const [value, half, mark = ""] = [cell].flat();
      const doubt = half ? ` ±${quantity(half, "", 2)}` : "";
      return element("td", {}, `${quantity(value)}${doubt} ${unit} ${mark}`.trimEnd());
    },
    margin: ([margin, verdict, hasSize, chance, low, high], { unit }) => {
      const size = hasSize && margin ? ` ${margin > 0 ? "+" : ""}${quantity(margin, unit)}` : "";
      const odds = low < high ? [element("small", {}, `${percent(chance)}% (${percent(low)}–${percent(high)})`)] : [];
      return element("td", { class: verdict }, `${verdict}${size}`, ...odds);
    },
  };

  function cellOf(cell, place) {
    const column = columns[place];
    if (cell === null) return element("td");
    return CELLS[column.kind]?.(cell, column) ?? element("td", { class: column.kind }, cell);
  }

  return {
    columns,
    rows,
    cellOf,
    pricePlace: columns.findIndex(({ name, kind }) => kind === "figure" && name === price),
    titleOf: ([[rank], id, algorithm, team]) => `#${rank} ${algorithm}${team && `: ${team}`} (${id})`,
    billOf: (index) => bills[index].map((place) => lines[place]),
    changes: new EventTarget(), // its event "verdicts" tells that thresholds have moved
  };
})();
