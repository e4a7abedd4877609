(() => {
  const PAGE = 10;
  const { columns, rows } = readJson("table-data");
  const table = byId("ranking");
  const percent = (share) => `${Math.round(100 * share)}`;
  const keyOf = (cell) => (Array.isArray(cell) ? cell[0] : cell);
  const words = rows.map((row) => row.slice(1, 4).join(" ").toLowerCase());
  const COMPARE = { "<": (a, b) => a < b, "<=": (a, b) => a <= b, ">": (a, b) => a > b, ">=": (a, b) => a >= b, "=": (a, b) => a === b };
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

  function testOf(term) {
    const [, name, operator, number] = term.match(/^(.+?)(<=|>=|<|>|=)(-?[\d.,]+)$/) ?? [];
    const column = columns.findIndex((each) => each.name.toLowerCase() === name);
    if (column < 0) return (row, index) => words[index].includes(term);
    const bound = Number(number.replaceAll(",", ""));
    return (row) => row[column] !== null && COMPARE[operator](keyOf(row[column]), bound);
  }

  function order(first, second) {
    const [a, b] = [keyOf(first[sorted.column]), keyOf(second[sorted.column])];
    if (a === null || b === null) return (a === null) - (b === null);
    return sorted.sign * ((a > b) - (a < b));
  }

  function select() {
    const terms = byId("filter").value.toLowerCase().replace(/\s*([<>=]+)\s*/g, "$1").split(/\s+/).filter(Boolean);
    const [tests, statuses] = [terms.map(testOf), byId("status").value];
    matching = rows.filter((row, index) => (!statuses || statuses.includes(row[0][1])) && tests.every((test) => test(row, index)));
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
