(() => {
  const PAGE = 10;
  const { columns, rows } = readJson("table-data");
  const table = byId("ranking");
  const percent = (share) => `${Math.round(100 * share)}`;
  const filter = new Filter(columns, rows);
  let sorted = { column: 0, sign: 1 };
  let matching = [];
  let limit = PAGE;

  const CELLS = {
    rank: ([rank, status, error]) =>
      status === "failed"
        ? element("td", { class: "rank missed", title: error }, `${rank} failed`)
        : element("td", { class: "rank" }, `${rank}${status === "front" ? " ★" : ""}`),
    figure: (cell, { unit }) => {
      const [value, half, mark = ""] = [cell].flat();
      return element("td", {}, `${quantity(value)}${half ? ` ±${quantity(half, "", 2)}` : ""} ${unit} ${mark}`.trimEnd());
    },
    margin: ([margin, verdict, hasSize, chance, low, high], { unit }) => {
      const size = hasSize && margin ? ` ${margin > 0 ? "+" : ""}${quantity(margin, unit)}` : "";
      const odds = low < high ? [element("small", {}, `${percent(chance)}% (${percent(low)}–${percent(high)})`)] : [];
      return element("td", { class: verdict }, `${verdict}${size}`, ...odds);
    },
  };

  function cellOf(cell, index) {
    const column = columns[index];
    if (cell === null) return element("td");
    return CELLS[column.kind]?.(cell, column) ?? element("td", { class: column.kind }, cell);
  }

  function order(first, second) {
    const [a, b] = [keyOf(first[sorted.column]), keyOf(second[sorted.column])];
    if (a === null || b === null) return (a === null) - (b === null);
    return sorted.sign * ((a > b) - (a < b));
  }

  function select() {
    const [{ test, problem }, statuses] = [filter.read(byId("filter").value), byId("status").value];
    matching = rows.filter((row, index) => (!statuses || statuses.includes(row[0][1])) && test(index));
    byId("problem").textContent = problem;
    matching.sort(order);
    limit = PAGE;
    draw();
  }

  function draw() {
    table.tBodies[0].replaceChildren(...matching.slice(0, limit).map((row) => element("tr", { tabindex: 0 }, ...row.map(cellOf))));
    byId("matches").textContent = `${quantity(matching.length)} of ${quantity(rows.length)} designs`;
    byId("more").hidden = limit >= matching.length;
    headings.forEach((heading, index) => {
      heading.ariaSort = index !== sorted.column ? null : sorted.sign > 0 ? "ascending" : "descending";
    });
  }

  const headings = columns.map((column, index) => {
    const button = element("button", { title: column.about ?? "" }, column.name);
    button.onclick = () => {
      sorted = { column: index, sign: sorted.column === index ? -sorted.sign : 1 };
      select();
    };
    return element("th", { class: column.kind, scope: "col" }, button);
  });
  table.tHead.append(element("tr", {}, ...headings));
  byId("filter").oninput = byId("status").onchange = select;
  byId("more").onclick = () => {
    limit += Math.min(3 * limit, 500);
    draw();
  };
  select();
})();
