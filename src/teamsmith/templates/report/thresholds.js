// Lets the reader move thresholds. The verdicts for all values were worked out when the report was written.
const thresholds = (() => {
  const VERDICTS = ["met", "undecided", "missed"];
  const STATUSES = ["passes", "undecided", "misses"];
  const { limits, floors } = readJson("threshold-data");
  const { columns, rows } = designs;
  const original = rows.map((row) => [...row]);
  const places = columns.flatMap(({ kind }, place) => (kind === "margin" ? [place] : []));
  const state = { values: new Map(), verdicts: [] }; // of the thresholds that have moved, and then of all designs

  // As the ranking compares.
  const isNear = (a, b) => Math.abs(a - b) <= Math.max(1e-9 * Math.max(Math.abs(a), Math.abs(b)), 1e-12);

  function verdictAt([codes, ...points], value) {
    const at = points.findIndex((point) => isNear(point, value));
    return VERDICTS[codes[at < 0 ? 2 * points.filter((point) => point < value).length : 2 * at + 1]];
  }

  function rejudged(index, moved) {
    const row = [...original[index]];
    for (const limit of moved.filter(({ steps }) => steps[index])) {
      const [margin, , hasSize] = row[limit.place];
      const [value, isKnown] = [limit.box.valueAsNumber, hasSize && limit.movesMargin];
      const shift = isKnown && limit.movesMargin * (value - limit.value);
      row[limit.place] = [margin + shift, verdictAt(limit.steps[index], value), isKnown];
    }
    const code = Math.max(floors[index], ...places.map((place) => VERDICTS.indexOf(row[place]?.[1])));
    if (row[0][1] !== "failed") row[0] = [row[0][0], STATUSES[code]];
    return [row, VERDICTS[code]];
  }

  function summary() {
    const [met, undecided, missed] = VERDICTS.map((verdict) => rows.filter((_, i) => state.verdicts[i] === verdict));
    const counts = `${quantity(met.length)} met, ${quantity(undecided.length)} undecided, ${quantity(missed.length)} missed`;
    const priceOf = (row) => keyOf(row[designs.pricePlace] ?? null);
    const [cheapest] = met.filter((row) => priceOf(row) !== null).sort((a, b) => priceOf(a) - priceOf(b));
    const answer =
      cheapest && ` The cheapest that is met is ${designs.titleOf(cheapest)}, at ${quantity(priceOf(cheapest))}.`;
    return `With these thresholds: ${counts}.${answer ?? ""}`;
  }

  function update(event) {
    const changed = limits.find(({ box }) => box === event?.target);
    const moved = limits.filter(({ box }) => box.value && box.valueAsNumber !== Number(box.defaultValue));
    // A requirement's verdicts are known for one moved threshold at a time.
    const isOusted = (limit) =>
      limit !== changed && moved.some((other) => other !== limit && other.place === limit.place);
    const ousted = moved.find(isOusted);
    if (ousted) return link.set(ousted.box, ousted.box.defaultValue);
    for (const { box, slider } of limits) slider.value = box.value;
    state.values = new Map(moved.map(({ number, box }) => [number, box.valueAsNumber]));
    state.verdicts = [];
    rows.forEach((row, index) => {
      const [cells, verdict] = moved.length ? rejudged(index, moved) : [original[index]];
      Object.assign(row, cells);
      state.verdicts.push(verdict);
    });
    byId("moved").hidden = !moved.length;
    byId("what-if").textContent = moved.length ? summary() : "";
    designs.changes.dispatchEvent(new Event("verdicts"));
  }

  for (const limit of limits) {
    limit.place = places.find((place) => columns[place].name === limit.requirement);
    [limit.box, limit.slider] = byId(`limit-${limit.number}`).querySelectorAll("input");
    limit.slider.oninput = () => {
      limit.box.value = limit.slider.value;
      update({ target: limit.box });
    };
    limit.slider.onchange = link.save;
  }
  if (limits.length) {
    byId("reset").onclick = () => {
      for (const { box } of limits) link.set(box, box.defaultValue);
    };
    link.bind(Object.fromEntries(limits.map(({ number, box }) => [`limit${number}`, box])), update);
  }
  return state;
})();
