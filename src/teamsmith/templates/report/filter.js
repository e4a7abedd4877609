const keyOf = (cell) => (Array.isArray(cell) ? cell[0] : cell);

// Words and comparisons, as tests of the table's rows. Figures are compared as they are shown.
class Filter {
  static SIGNS = { "<": [-1], "<=": [-1, 0], ">": [1], ">=": [0, 1], "=": [0], "==": [0], "!=": [-1, 1] };

  constructor(columns, rows) {
    this.words = rows.map((row) => row.slice(1, 4).join(" ").toLowerCase());
    this.fields = new Map();
    rows.forEach((row, index) => {
      for (const word of row[3].toLowerCase().split(" ")) {
        const [, count, fleet] = word.match(/^(\d+)\*([^(]+)/) ?? [];
        const [, name, value] = word.match(/^([^=]+)=(.*)/) ?? [];
        if (fleet) this.field(fleet, 0)[index] = Number(count) + (this.field(fleet)[index] ?? 0);
        else if (name) this.field(name)[index] = value;
      }
    });
    columns.forEach(({ name, kind, unit = "" }, place) => {
      const shown = (cell) => (kind === "figure" || kind === "margin" ? quantity(keyOf(cell)) + unit : keyOf(cell));
      const values = () => rows.map((row) => (row[place] === null ? null : shown(row[place])));
      const verdicts = kind === "margin" && (() => rows.map((row) => row[place]?.[1]));
      if (!this.fields.has(name.toLowerCase())) this.fields.set(name.toLowerCase(), { values, verdicts });
    });
  }

  field(name, otherwise = null) {
    if (!this.fields.has(name)) {
      const cells = this.words.map(() => otherwise);
      this.fields.set(name, { cells, values: () => cells });
    }
    return this.fields.get(name).cells;
  }

  // A number and its unit, or else only text.
  static parts(value) {
    const text = String(value).toLowerCase().replaceAll(" ", "");
    const [, number, unit] = text.match(/^([-+]?(?:\d{1,3}(?:,\d{3})+|\d*)\.?\d*(?:e[-+]?\d+)?)(\D.*)?$/) ?? [];
    return /\d/.test(number ?? "") ? { text, number: Number(number.replaceAll(",", "")), unit: unit ?? "" } : { text };
  }

  read(text) {
    const terms = text
      .toLowerCase()
      .replace(/\s*([<>=!]+)\s*/g, "$1")
      .split(/\s+/)
      .filter(Boolean);
    const tests = [];
    try {
      for (let place = 0; place < terms.length; place++) {
        const [, name, sign, value] = terms[place].match(/^(.+?)([<>=!]+)(.*)$/) ?? [];
        const term = terms[place];
        if (!name) tests.push((index) => this.words[index].includes(term));
        else {
          const { test, unit } = this.comparison(name, sign, value);
          tests.push(test);
          if (unit && terms[place + 1] === unit) place++;
        }
      }
    } catch (problem) {
      return { test: () => false, problem: problem.message };
    }
    return { test: (index) => tests.every((test) => test(index)), problem: "" };
  }

  comparison(name, sign, value) {
    const [field, signs, wanted] = [this.fields.get(name), Filter.SIGNS[sign], Filter.parts(value)];
    if (!field) throw Error(`There is no "${name}". Compare one of: ${[...this.fields.keys()].join(", ")}.`);
    if (!signs) throw Error(`"${sign}" is no comparison. Use one of: ${Object.keys(Filter.SIGNS).join(" ")}`);
    if (!value) throw Error(`Give a value after "${name}${sign}".`);
    const values = (wanted.number === undefined && field.verdicts ? field.verdicts : field.values)();
    const cells = values.map((each) => ((each ?? null) === null ? null : Filter.parts(each)));
    const unit = cells.find(Boolean)?.unit;
    if (name === "design" || !cells.every((each) => !each || each.number !== undefined)) {
      if (/[<>]/.test(sign)) throw Error(`Compare "${name}" with = or !=, as it holds words.`);
      return { test: (index) => cells[index] && signs.includes(Number(cells[index].text !== wanted.text)) };
    }
    if (wanted.number === undefined || (wanted.unit && wanted.unit !== unit))
      throw Error(`Give "${name}" as a number${unit ? ` in ${unit}` : ""}, as it is shown.`);
    return { unit, test: (index) => cells[index] && signs.includes(Math.sign(cells[index].number - wanted.number)) };
  }
}
