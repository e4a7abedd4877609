// The table of all designs, with its filter and its order.
(() => {
  const PAGE = 10;
  const MOST_PRINTED_ACROSS = 12;
  const { columns, rows } = designs;
  const [table, sort] = [byId("ranking"), byId("sort")];
  const filter = new Filter(columns, rows);
  let matching = [];
  let limit = PAGE;

  const sorting = () => ({ place: Math.abs(sort.value) - 1, sign: Math.sign(sort.value) });

  function select() {
    const [{ test, problem }, statuses] = [filter.read(byId("filter").value), byId("status").value];
    const { place, sign } = sorting();
    matching = rows.filter((row, index) => (!statuses || statuses.includes(row[0][1])) && test(index));
    matching.sort((first, second) => {
      const [a, b] = [keyOf(first[place]), keyOf(second[place])];
      return a === null || b === null ? (a === null) - (b === null) : sign * ((a > b) - (a < b));
    });
    byId("problem").textContent = problem;
    limit = PAGE;
    draw();
  }

  function rowOf(row) {
    const cells = row.map((cell, place) =>
      filled(designs.cellOf(cell, place), { "data-label": columns[place].name }, []),
    );
    if (rows.length > 1) {
      const button = element("button", { title: "Compare it side by side" }, row[1]);
      button.onclick = () => compareWith(row[1]);
      cells[1].replaceChildren(button);
    }
    return element("tr", {}, ...cells);
  }

  function draw() {
    const { place, sign } = sorting();
    table.tBodies[0].replaceChildren(...matching.slice(0, limit).map(rowOf));
    byId("matches").textContent = `${quantity(matching.length)} of ${quantity(rows.length)} designs`;
    byId("more").hidden = byId("left-out").hidden = limit >= matching.length;
    byId("left-out").textContent = `The first ${quantity(limit)} are shown.`;
    headings.forEach((heading, index) => {
      heading.ariaSort = index !== place ? null : sign > 0 ? "ascending" : "descending";
    });
  }

  const headings = columns.map((column, place) => {
    const button = element("button", { title: column.about ?? "" }, column.name);
    button.onclick = () => link.set(sort, Number(sort.value) === place + 1 ? -place - 1 : place + 1);
    sort.append(
      new Option(`By ${column.name}, rising`, place + 1),
      new Option(`By ${column.name}, falling`, -place - 1),
    );
    return element("th", { class: column.kind, scope: "col" }, button);
  });
  table.tHead.append(element("tr", {}, ...headings));
  byId("more").onclick = () => {
    limit += Math.min(3 * limit, 500);
    draw();
  };
  link.bind({ filter: byId("filter"), show: byId("status"), sort }, select);
  designs.changes.addEventListener("verdicts", select);

  // Where the columns would not fit side by side, each design gets a block of its own.
  const phone = matchMedia("screen and (max-width: 600px)");
  function stackIf(test) {
    for (const each of document.querySelectorAll(".scroller table")) each.classList.toggle("stacked", test(each));
  }
  phone.onchange = () => stackIf(() => phone.matches);
  addEventListener("beforeprint", () => stackIf((each) => each.rows[0].cells.length > MOST_PRINTED_ACROSS));
  addEventListener("afterprint", phone.onchange);
  phone.onchange();
})();
