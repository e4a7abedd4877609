// The robots' states and the jobs at any time, from the packed frames.
class RunTrace {
  constructor(scene) {
    this.scene = scene;
    this.times = scene.times;
    this.count = scene.robots.length;
    this.end = scene.end;
    this.runEnd = scene.times.at(-1);
    const unpacked = Object.entries(scene.frames).map(([name, packed]) => [name, RunTrace.unpack(packed)]);
    this.columns = Object.fromEntries(unpacked);
    this.queued = Map.groupBy(scene.queued, ([, robot]) => robot);
  }

  static unpack({ low, step, levels }) {
    const bytes = new DataView(Uint8Array.from(atob(levels), (letter) => letter.charCodeAt(0)).buffer);
    return step ? (index) => low + step * bytes.getUint16(2 * index, true) : () => low;
  }

  frameAt(time) {
    const frame = this.times.findLastIndex((each) => each <= time);
    return Math.max(0, frame);
  }

  point(frame, robot) {
    return ["x", "y", "z"].map((axis) => this.columns[axis](frame * this.count + robot));
  }

  // Levels lie side by side.
  levelAt([x, y]) {
    const holds = ({ bounds: [west, south, east, north] }) => west <= x && x <= east && south <= y && y <= north;
    return this.scene.levels.find(holds)?.name;
  }

  statesAt(time) {
    const frame = this.frameAt(time);
    const next = Math.min(frame + 1, this.times.length - 1);
    const share = next > frame ? (time - this.times[frame]) / (this.times[next] - this.times[frame]) : 0;
    return this.scene.robots.map(({ name }, robot) => {
      const read = (column, at = frame) => this.columns[column](at * this.count + robot);
      const [from, to] = [this.point(frame, robot), this.point(next, robot)];
      const level = this.levelAt(from);
      const point = level === this.levelAt(to) ? from.map((value, axis) => value + share * (to[axis] - value)) : from;
      const turn = read("heading", next) - read("heading");
      const activity = this.scene.activities[Math.round(read("activity"))];
      return {
        point,
        level,
        activity,
        heading: read("heading") + share * Math.atan2(Math.sin(turn), Math.cos(turn)),
        charge: read("charge"),
        working: read("working") > 0.5,
        range: read("range"),
        queue: activity === "queueing" ? this.queued.get(name)?.findLast(([when]) => when <= time)?.[2] : undefined,
      };
    });
  }

  jobsAt(time) {
    const stageOf = ([, , ...times]) =>
      ["coming", "waiting", "carried", "done"][times.filter((each) => each <= time).length];
    const { waiting = [], carried = [], done = [] } = Object.groupBy(this.scene.jobs, stageOf);
    return {
      counts: { waiting: waiting.length, "under way": carried.length, done: done.length },
      bySite: Map.groupBy(waiting, ([pickup]) => pickup),
      byRobot: Map.groupBy(carried, ([, robot]) => robot),
    };
  }
}
