// Two designs side by side. This gives the function that puts another in the second place.
const compareWith = (() => {
  const MOST_OFFERED = 200; // the table leads to the others
  const { columns, rows } = designs;
  if (rows.length < 2) return null;
  const [first, second] = [byId("first"), byId("second")];
  const indexOf = (id) => rows.findIndex((row) => row[1] === id);

  function offer(choice, id) {
    const row = rows[indexOf(id)];
    if (row && ![...choice.options].some(({ value }) => value === id)) choice.add(new Option(designs.titleOf(row), id));
  }

  function line(name, cells, difference = "") {
    const differs = cells[0].textContent !== cells[1].textContent;
    const heading = element("th", { scope: "row", class: "text" }, name);
    return element("tr", differs ? { class: "differs" } : {}, heading, ...cells, element("td", {}, difference));
  }

  function figureLines(pair) {
    return columns.flatMap(({ name, kind, unit }, place) => {
      const cells = pair.map((index) => rows[index][place]);
      const gap = kind === "figure" && name !== "seeds" && !cells.includes(null) && keyOf(cells[1]) - keyOf(cells[0]);
      const shown = cells.map((cell) => designs.cellOf(cell, place));
      return kind === "none" ? [] : [line(name, shown, gap ? `${gap > 0 ? "+" : ""}${quantity(gap, unit)}` : "")];
    });
  }

  function billLines(pair) {
    const bills = pair.map((index) => Map.groupBy(designs.billOf(index), ([, item]) => item));
    const amounts = (own = []) => own.map(([, , count, price]) => `${count}${price ? ` × ${quantity(price)}` : ""}`);
    const cells = (item) => bills.map((bill) => element("td", {}, amounts(bill.get(item)).join(" and ") || "none"));
    return [...new Set(bills.flatMap((bill) => [...bill.keys()]))].map((item) => line(item, cells(item)));
  }

  function draw() {
    const pair = [first, second].map(({ value }) => indexOf(value));
    byId("pair").tBodies[0].replaceChildren(...figureLines(pair), ...billLines(pair));
  }

  for (const choice of [first, second]) {
    choice.append(...rows.slice(0, MOST_OFFERED).map((row) => new Option(designs.titleOf(row), row[1])));
    offer(choice, choice.dataset.usual);
    choice.value = choice.dataset.usual;
  }
  link.bind({ first, second }, draw, offer);
  designs.changes.addEventListener("verdicts", draw);
  return (id) => {
    offer(second, id);
    link.set(second, id);
    byId("compare").scrollIntoView();
    second.focus({ preventScroll: true });
  };
})();
