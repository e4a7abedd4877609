// Draws the world and the robots. Robots of one colour share each path, so that a large team stays fast.
class MapView {
  static TILT = 0.5; // radians above the ground
  static TRAIL_POINTS = 30000;
  static MOST_LINKS = 8000;
  static MOST_NAMES = 40;

  constructor(svg, trace) {
    Object.assign(this, { svg, trace, scene: trace.scene, zoom: 1 });
    filled(svg, { "font-family": "system-ui, sans-serif", "font-size": 11 }, []);
    this.marks = new MapMarks(this);
    this.recentre();
  }

  static disc(radius) {
    const size = radius.toFixed(1);
    return `m-${size},0a${size},${size} 0 1 0 ${2 * size},0a${size},${size} 0 1 0 -${2 * size},0`;
  }

  draw({ time, states, jobs }, show) {
    this.fit(show.tilted);
    const robots = this.scene.robots.map((robot, index) => ({ ...robot, ...states[index], index }));
    const teams = [...Map.groupBy(robots, (robot) => robot.colour)];
    const each = (layer) => teams.flatMap(([colour, team]) => layer.call(this, team, colour, time));
    const named = show.names && robots.length <= MapView.MOST_NAMES ? robots : [];
    this.svg.replaceChildren(
      ...this.world(show.names),
      ...(show.ground ? this.marks.covered(time) : []),
      ...(show.ground && time >= this.trace.runEnd ? this.marks.missed() : []),
      ...(show.sensors ? each(this.footprints) : []),
      ...(show.paths ? each(this.trails) : []),
      ...(show.links ? [this.links(robots)] : []),
      ...this.places(time, show.names),
      ...each(this.bodies),
      ...named.map((robot) => this.label(robot.name, robot.point, robot.colour, -4 - this.size(robot))),
      ...this.marks.jobs(jobs),
      ...this.ruler(),
      ...this.flows(),
    );
  }

  drawStill(layer) {
    this.fit(false);
    const end = this.trace.runEnd;
    const marks = layer === "waits" ? this.marks.waits() : [...this.marks.covered(end), ...this.marks.missed()];
    this.svg.replaceChildren(...this.world(true), ...this.places(-1, true), ...marks, ...this.ruler());
  }

  save(name) {
    const picture = filled(this.svg.cloneNode(true), { width: this.svg.clientWidth }, []);
    const file = new Blob([new XMLSerializer().serializeToString(picture)], { type: "image/svg+xml" });
    download(name, URL.createObjectURL(file));
  }

  recentre() {
    Object.assign(this, { turn: 0.5, shift: [0, 0] });
  }

  fit(isTilted) {
    const [west, south, east, north, top] = this.scene.bounds;
    const [turn, tilt] = isTilted ? [this.turn, MapView.TILT] : [0, Math.PI / 2];
    const [cos, sin, flat, rise] = [Math.cos(turn), Math.sin(turn), Math.sin(tilt), Math.cos(tilt)];
    const [midX, midY] = [(west + east) / 2, (south + north) / 2];
    const across = isTilted ? Math.hypot(east - west, north - south) : east - west;
    const up = isTilted ? Math.max(across * flat, top * rise + (across * flat) / 2) : north - south;
    const width = Math.max(this.svg.clientWidth, 200);
    const height = Math.round(Math.min(Math.max((width * up) / across + 24, 260), 560));
    this.svg.setAttribute("height", height);
    this.svg.setAttribute("viewBox", `0 0 ${width} ${height}`);
    Object.assign(this, { isTilted, height, scale: this.zoom * Math.min((width - 24) / across, (height - 24) / up) });
    const lift = isTilted ? (up - across * flat) / 2 : 0;
    this.project = ([x, y, z = 0]) => [
      width / 2 + this.scale * ((x - midX) * cos - (y - midY) * sin + this.shift[0]),
      height / 2 - this.scale * (((x - midX) * sin + (y - midY) * cos) * flat + z * rise - lift - this.shift[1]),
    ];
  }

  drag(right, down) {
    if (this.isTilted) this.turn += right / 150;
    else this.shift = [this.shift[0] + right / this.scale, this.shift[1] + down / this.scale];
  }

  line(points) {
    return `M${points.map((point) => this.project(point).map((value) => value.toFixed(1))).join("L")}`;
  }

  path(pieces, style) {
    return shape("path", {
      d: pieces.join(""),
      fill: "none",
      "stroke-linejoin": "round",
      "stroke-linecap": "round",
      ...style,
    });
  }

  label(text, point, fill, down, anchor = "middle") {
    const [x, y] = this.project(point);
    return shape(
      "text",
      { x, y: y + down, fill, "text-anchor": anchor, stroke: "#fff", "stroke-width": 2.5, "paint-order": "stroke" },
      text,
    );
  }

  size(robot) {
    return Math.max(robot.radius * this.scale, this.trace.count > 60 ? 3 : 5);
  }

  arrows(corners) {
    const size = 5 / this.scale;
    return corners.slice(1).map(([x, y], index) => {
      const [fromX, fromY] = corners[index];
      const [middleX, middleY, course] = [(x + fromX) / 2, (y + fromY) / 2, Math.atan2(y - fromY, x - fromX)];
      const barb = (turn) => [middleX - size * Math.cos(course + turn), middleY - size * Math.sin(course + turn)];
      return this.line([barb(0.6), [middleX, middleY], barb(-0.6)]);
    });
  }

  world(withNames) {
    const { regions, obstacles, walls, lanes, doors, levels, keepOuts, courses } = this.scene;
    const whole = (area) => `${this.line(area.corners)}Z`;
    // One with a hole has outlines of its own, without the cut that leads to the hole.
    const areas = (some, fill, stroke) => [
      this.path(some.map(whole), fill),
      this.path(
        some.flatMap((area) => area.outlines?.map((line) => this.line(line)) ?? whole(area)),
        stroke,
      ),
    ];
    const northWest = ({ corners }) =>
      corners.reduce((best, corner) => (corner[1] - corner[0] > best[1] - best[0] ? corner : best));
    const names = (some, fill) =>
      (withNames && some.length <= 12 && !this.isTilted ? some : []).map((area) =>
        this.label(`\u00a0${area.name}`, northWest(area), fill, -3, "start"),
      );
    return [
      ...areas(regions, { fill: "#0b63a5", "fill-opacity": 0.03 }, { stroke: "#aab4c2", "stroke-dasharray": "4 4" }),
      ...areas(keepOuts, { fill: "#b3261e", "fill-opacity": 0.1 }, { class: "keep-outs", stroke: "#b3261e" }),
      this.path(
        Object.values(courses).map(({ corners }) => this.line(corners)),
        { class: "courses", stroke: "#8995a5", "stroke-dasharray": "1 4" },
      ),
      this.path(
        lanes.map((lane) => this.line(lane.corners)),
        { stroke: "#dfe4ea", "stroke-width": 5 },
      ),
      this.path(
        lanes.flatMap((lane) => (lane.oneWay ? this.arrows(lane.corners) : [])),
        { stroke: "#8995a5" },
      ),
      ...areas(obstacles, { fill: "#c3cad4" }, { stroke: "#6c7787" }),
      ...walls.map((wall) =>
        this.path([this.line(wall.corners)], {
          stroke: "#39424e",
          "stroke-width": Math.max(2, wall.thickness * this.scale),
        }),
      ),
      this.path(
        doors.map((posts) => this.line(posts)),
        { class: "doors", stroke: "#b26a00", "stroke-width": 2.5 },
      ),
      ...levels.map(({ name, bounds: [west, , , north] }) =>
        this.label(`\u00a0${name}`, [west, north], "#39424e", 14, "start"),
      ),
      ...names(regions, "#7b8696"),
      ...names(keepOuts, "#b3261e"),
    ];
  }

  static along({ corners, speed, loops }, time) {
    const lengths = corners.slice(1).map(([x, y], index) => Math.hypot(x - corners[index][0], y - corners[index][1]));
    let left = loops ? (speed * time) % lengths.reduce((sum, length) => sum + length) : speed * time;
    for (const [index, length] of lengths.entries()) {
      if (left < length)
        return corners[index].map((value, axis) => value + ((corners[index + 1][axis] - value) * left) / length);
      left -= length;
    }
    return corners.at(-1);
  }

  places(time, withNames) {
    const MARKS = {
      site: "m-4,-4h8v8h-8z",
      object: "m0,-6l6,6l-6,6l-6,-6z",
      charger: "m0,-6l6,10h-12z",
      supply: "m0,-7l5,8a5,5 0 1 1 -10,0z",
      lift: "m0,-8l5,6h-10zm0,16l5,-6h-10z",
    };
    const courses = new Map(Object.entries(this.scene.courses));
    const places = this.scene.places.map((place) =>
      place.kind === "object" && courses.has(place.name)
        ? { ...place, at: MapView.along(courses.get(place.name), time) }
        : place,
    );
    const isPast = (when) => when != null && when <= time;
    const unconfirmed = places.filter(({ seen, done }) => isPast(seen) && !isPast(done));
    const rings = unconfirmed.map(({ at }) => this.line([at]) + MapView.disc(11));
    const marks = (done) =>
      places.filter((place) => isPast(place.done) === done).map((place) => this.line([place.at]) + MARKS[place.kind]);
    const named = withNames && places.length <= MapView.MOST_NAMES ? this.apart(places) : [];
    return [
      this.path(marks(false), { class: "places", fill: "#fff", stroke: "#39424e", "stroke-width": 1.3 }),
      this.path(marks(true), { class: "places done", fill: "#39424e", stroke: "#39424e" }),
      this.path(rings, { class: "unconfirmed", stroke: "#d55e00", "stroke-width": 3 }),
      ...named.map((place) => this.label(place.name, place.at, "#5b6676", 17)),
    ];
  }

  // Those whose names do not run into an earlier one's.
  apart(places) {
    const taken = [];
    return places.filter(({ name, at }) => {
      const [x, y] = this.project(at);
      const isFree = taken.every(
        (other) => Math.abs(other.y - y) > 12 || Math.abs(other.x - x) > 3.3 * (name.length + other.name.length),
      );
      return isFree && taken.push({ name, x, y });
    });
  }

  // A range is measured in space, and a cone widens with the altitude.
  static raysAt({ rays, radius, spread }, altitude) {
    const most = Math.min(Math.sqrt(radius ** 2 - altitude ** 2), spread === null ? Infinity : spread * altitude);
    return most > 0 ? rays.map(([angle, reach]) => [angle, Math.min(reach, most)]) : [];
  }

  footprints(team, colour) {
    const outlines = team
      .filter((robot) => robot.working)
      .flatMap(({ footprints, point: [x, y, z], heading }) => {
        const end = ([angle, reach]) => [x + reach * Math.cos(heading + angle), y + reach * Math.sin(heading + angle)];
        return footprints
          .map((footprint) => MapView.raysAt(footprint, z))
          .filter((rays) => rays.length)
          .map((rays) => `${this.line(rays.map(end))}Z`);
      });
    return this.path(outlines, {
      class: "sensors",
      fill: colour,
      "fill-opacity": 0.14,
      stroke: colour,
      "stroke-opacity": 0.35,
    });
  }

  trails(team, colour, time) {
    const { trace } = this;
    const stride = Math.ceil((trace.times.length * trace.count) / MapView.TRAIL_POINTS);
    const frames = Array.from({ length: Math.floor(trace.frameAt(time) / stride) + 1 }, (_, index) => index * stride);
    const lines = team.flatMap((robot) =>
      this.byLevel([...frames.map((frame) => trace.point(frame, robot.index)), robot.point]).map((points) =>
        this.line(points),
      ),
    );
    const isCrowded = trace.count > 20;
    return this.path(lines, {
      class: "paths",
      stroke: colour,
      "stroke-opacity": isCrowded ? 0.25 : 0.6,
      "stroke-width": isCrowded ? 1 : 1.5,
    });
  }

  // A path breaks off where a lift takes its robot to another level.
  byLevel(points) {
    const pieces = [[]];
    for (const [index, point] of points.entries()) {
      if (index && this.trace.levelAt(points[index - 1]) !== this.trace.levelAt(point)) pieces.push([]);
      pieces.at(-1).push(point);
    }
    return pieces;
  }

  links(robots) {
    const reach = (a, b) =>
      Math.hypot(a.point[0] - b.point[0], a.point[1] - b.point[1], a.point[2] - b.point[2]) <=
      Math.min(a.range, b.range);
    const radios = robots.filter((robot) => robot.range > 0);
    const pairs = this.scene.links.map((link) => link.map((index) => robots[index])).filter(([a, b]) => reach(a, b));
    for (
      let first = 0;
      !this.scene.links.length && first < radios.length && pairs.length < MapView.MOST_LINKS;
      first++
    ) {
      for (let second = first + 1; second < radios.length; second++) {
        if (reach(radios[first], radios[second])) pairs.push([radios[first], radios[second]]);
      }
    }
    const lines = pairs.map(([a, b]) => this.line([a.point, b.point]));
    return this.path(lines, {
      class: "links",
      stroke: "#39424e",
      "stroke-opacity": pairs.length > 300 ? 0.22 : 0.45,
      "stroke-width": 0.8,
    });
  }

  bodies(team, colour) {
    const disc = (robot, more = 0) => this.line([robot.point]) + MapView.disc(this.size(robot) + more);
    const rings = team.filter(({ activity }) => activity === "queueing").map((robot) => disc(robot, 4));
    const nose = (robot) => {
      const [[x, y, z], reach] = [robot.point, this.size(robot) / this.scale];
      return this.line([robot.point, [x + reach * Math.cos(robot.heading), y + reach * Math.sin(robot.heading), z]]);
    };
    const [working, stopped] = [true, false].map((state) => team.filter((robot) => robot.working === state));
    const stalks = this.isTilted
      ? team.filter(({ point }) => point[2] > 0).map(({ point }) => this.line([point, point.slice(0, 2)]))
      : [];
    return [
      this.path(stalks, { class: "stalks", stroke: colour, "stroke-opacity": 0.35, "stroke-dasharray": "1 3" }),
      this.path(rings, { class: "queueing", stroke: "#1c2430", "stroke-width": 1.6, "stroke-dasharray": "1 3" }),
      this.path(
        working.map((robot) => disc(robot)),
        { class: "robots", fill: colour, stroke: "#fff" },
      ),
      this.path(this.trace.count > 60 ? [] : working.map(nose), { stroke: "#fff", "stroke-width": 1.5 }),
      this.path(
        stopped.map((robot) => `${this.line([robot.point])}m-4,-4l8,8m0,-8l-8,8`),
        { class: "stopped", stroke: "#b3261e", "stroke-width": 2 },
      ),
    ];
  }

  flows() {
    const [fromX, fromY] = this.project([0, 0]);
    return this.scene.flows.flatMap(({ text, course }, row) => {
      const [x, y] = this.project([Math.cos(course), Math.sin(course)]);
      const [top, turn] = [14 + 22 * row, (Math.atan2(y - fromY, x - fromX) * 180) / Math.PI];
      return [
        this.path(["M-9,0h18m-6,-4l6,4l-6,4"], {
          class: "flows",
          stroke: "#0b63a5",
          "stroke-width": 1.6,
          transform: `translate(20,${top}) rotate(${turn})`,
        }),
        shape(
          "text",
          { x: 35, y: top + 4, fill: "#0b63a5", stroke: "#fff", "stroke-width": 2.5, "paint-order": "stroke" },
          text,
        ),
      ];
    });
  }

  ruler() {
    const decade = 10 ** Math.floor(Math.log10(100 / this.scale));
    const metres = decade * [5, 2, 1].find((times) => times * decade * this.scale <= 100.001);
    const y = this.height - 8;
    return [
      this.path([`M10,${y - 4}v4h${metres * this.scale}v-4`], { stroke: "#5b6676" }),
      shape("text", { x: 15 + metres * this.scale, y, fill: "#5b6676" }, quantity(metres, "m")),
    ];
  }
}
