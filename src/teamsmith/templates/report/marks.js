// What a map shows of a run's outcome: covered and missed ground, waits, and waiting jobs.
class MapMarks {
  static MISSED_SHADES = [
    [0.01, 0.35],
    [0.2, 0.6],
    [0.5, 0.9],
  ]; // the least share missed, and its opacity
  static LARGEST_WAIT = 16; // px of radius

  constructor(view) {
    this.view = view;
    this.grounds = view.scene.grounds.map((ground) => ({
      ...ground,
      reached: RunTrace.unpack(ground.reached),
      missed: RunTrace.unpack(ground.missed),
    }));
  }

  // The cells that pass the test, as one rectangle for each unbroken stretch of a row.
  cells({ west, south, cell, rows, columns }, test, style) {
    const pieces = [];
    for (let row = 0; row < rows; row++) {
      for (let column = 0; column < columns; column++) {
        const first = column;
        while (column < columns && test(row * columns + column)) column++;
        if (column > first) pieces.push(`M${first},${row}H${column}v1H${first}z`);
      }
    }
    const at = (x, y) => this.view.project([west + x * cell, south + y * cell]);
    const [origin, east, north] = [at(0, 0), at(1, 0), at(0, 1)];
    const matrix = [east, north].flatMap((end) => end.map((value, axis) => value - origin[axis]));
    return this.view.path(pieces, { transform: `matrix(${[...matrix, ...origin]})`, ...style });
  }

  covered(time) {
    const style = { class: "covered", fill: "#56b4e9", "fill-opacity": 0.35 };
    // Times are packed coarsely, and the last must not fall beyond the run's end.
    const until = time + 1e-4 * this.view.trace.runEnd;
    return this.grounds.map((ground) => this.cells(ground, (cell) => time > 0 && ground.reached(cell) <= until, style));
  }

  missed() {
    return this.grounds.flatMap((ground) =>
      MapMarks.MISSED_SHADES.map(([least, opacity]) =>
        this.cells(ground, (cell) => ground.missed(cell) > least, { class: "gaps", fill: "#d55e00", opacity }),
      ),
    );
  }

  // Each mark's area goes by the time.
  waits() {
    const { traffic, queues } = this.view.scene.waits;
    const longest = Math.max(...[...traffic, ...queues].map(([, , seconds]) => seconds));
    const mark = ([x, y, seconds], outline, kind, fill) => {
      const radius = Math.max(1.5, MapMarks.LARGEST_WAIT * Math.sqrt(seconds / longest));
      const node = this.view.path([this.view.line([[x, y]]) + outline(radius)], { class: kind, fill, opacity: 0.7 });
      return filled(node, {}, [shape("title", {}, `${quantity(seconds, "s")} at (${x}, ${y}) m`)]);
    };
    const square = (radius) =>
      `m${-0.886 * radius},${-0.886 * radius}h${1.772 * radius}v${1.772 * radius}h${-1.772 * radius}z`;
    return [
      ...queues.map((wait) => mark(wait, square, "queues", "#0072b2")),
      ...traffic.map((wait) => mark(wait, MapView.disc, "traffic", "#d55e00")),
    ];
  }

  jobs({ bySite }) {
    const sites = this.view.scene.places.filter(({ kind, name }) => kind === "site" && bySite.has(name));
    const badge = ({ name, at }) => this.view.label(String(bySite.get(name).length), at, "#b34700", -7);
    return sites.map((site) => filled(badge(site), { class: "jobs", "font-weight": "bold", "font-size": 13 }, []));
  }
}
