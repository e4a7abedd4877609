// The robots' states at any time, from the packed frames.
class RunTrace {
  constructor(scene) {
    this.times = scene.times;
    this.count = scene.robots.length;
    this.columns = Object.fromEntries(Object.entries(scene.frames).map(([name, packed]) => [name, RunTrace.unpack(packed)]));
    this.end = scene.end;
    this.levels = scene.levels ?? [];
    this.names = scene.robots.map((robot) => robot.name);
    this.events = scene.events;
  }

  static unpack({ low, step, levels }) {
    const bytes = new DataView(Uint8Array.from(atob(levels), (letter) => letter.charCodeAt(0)).buffer);
    return step ? (index) => low + step * bytes.getUint16(2 * index, true) : () => low;
  }

  frameAt(time) {
    return Math.max(0, this.times.findLastIndex((each) => each <= time));
  }

  point(frame, robot) {
    return ["x", "y", "z"].map((axis) => this.columns[axis](frame * this.count + robot));
  }

  // On different levels, which lie side by side.
  areApart(...points) {
    const [first, last] = points.map(([x, y]) => this.levels.findIndex(({ bounds: [west, south, east, north] }) => west <= x && x <= east && south <= y && y <= north));
    return first !== last;
  }

  statesAt(time) {
    const frame = this.frameAt(time);
    const next = Math.min(frame + 1, this.times.length - 1);
    const share = next > frame ? (time - this.times[frame]) / (this.times[next] - this.times[frame]) : 0;
    // What has befallen a robot since the last frame shows only in the next.
    const since = this.events.filter(([when]) => this.times[frame] < when && when <= time);
    const changed = new Set(since.filter(([, text, isMishap]) => isMishap || / recovered/.test(text)).map(([, text]) => text.split(" ")[0]));
    return Array.from({ length: this.count }, (_, robot) => {
      const [from, to] = [this.point(frame, robot), this.point(next, robot)];
      const [heading, charge, working, range] = ["heading", "charge", "working", "range"].map((name) =>
        this.columns[name]((changed.has(this.names[robot]) ? next : frame) * this.count + robot),
      );
      const point = this.areApart(from, to) ? from : from.map((value, axis) => value + share * (to[axis] - value));
      return { point, heading, charge, working: working > 0.5, range };
    });
  }
}
