// The lists and curves beside a replay's map. Each function builds one, and gives the function that updates it.
const panels = {
  robots({ scene }) {
    const MOST_LISTED = 200;
    const rows = scene.robots.slice(0, MOST_LISTED).map((robot) => {
      const meter = element("meter", { low: 0.2, optimum: 1, "aria-label": `Battery of ${robot.name}` });
      const [output, doing] = [element("output", { "aria-live": "off" }), element("small")];
      const swatch = element("i", { class: "picture", style: `background: ${robot.colour}` });
      meter.hidden = !robot.battery;
      byId("robots").append(element("div", {}, swatch, element("span", {}, robot.name), meter, output, doing));
      return { robot, meter, output, doing };
    });
    const joined = (facts, by) => facts.filter(Boolean).join(by);
    return ({ states, jobs }) => {
      rows.forEach(({ robot, meter, output, doing }, index) => {
        const { charge, point, working, activity, queue, level } = states[index];
        const carried = jobs.byRobot.get(robot.name)?.length;
        meter.value = charge;
        const [energy, height] = [`${Math.round(100 * charge)}%`, `↑ ${point[2].toFixed(2)} m`];
        output.textContent = joined([robot.battery && energy, robot.flies && height, !working && "stopped"], " ");
        const load = carried && `${carried} ${carried > 1 ? "jobs" : "job"}`;
        doing.textContent = joined([queue ? `queueing for ${queue}` : activity, load, level && `on ${level}`], ", ");
      });
    };
  },

  work({ scene }) {
    const listed = (pairs) => pairs.map((pair) => pair.join(" ")).join(", ");
    return ({ states, jobs }) => {
      const queueing = states.filter(({ queue }) => queue);
      const queues = [...Map.groupBy(queueing, ({ queue }) => queue)].map(([name, own]) => [own.length, `for ${name}`]);
      const counts = Object.entries(jobs.counts).map(([stage, count]) => [quantity(count), stage]);
      byId("jobs").textContent = scene.jobs.length ? `Jobs: ${listed(counts)}.` : "";
      byId("queues").textContent = scene.queued.length ? `Queueing: ${listed(queues) || "nobody"}.` : "";
    };
  },

  events({ scene }, goTo) {
    const list = byId("events");
    const buttons = scene.events.map(([time, text, isMishap, cause], index) => {
      const mark = scene.blamed.includes(cause) ? [element("mark", {}, "mattered")] : [];
      const parts = [element("time", {}, quantity(time, "s")), element("span", {}, text, " ", ...mark)];
      const button = element("button", { class: isMishap ? "missed" : "", tabindex: index ? -1 : 0 }, ...parts);
      button.onclick = () => goTo(time);
      list.append(element("li", {}, button));
      return button;
    });
    // The list is one stop for Tab, and the arrow keys move within it.
    list.onkeydown = (event) => {
      const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
      const next = buttons[buttons.indexOf(event.target) + step];
      if (!next) return;
      event.preventDefault();
      [event.target.tabIndex, next.tabIndex] = [-1, 0];
      next.focus();
    };
    let before = null;
    return ({ time }) => {
      const latest = scene.events.findLastIndex(([when]) => when <= time);
      if (latest === before) return;
      before = latest;
      for (const [index, row] of [...list.children].entries()) row.classList.toggle("later", index > latest);
      const isBeingRead = list.matches(":hover, :focus-within");
      if (!isBeingRead) list.scrollTop = (list.children[latest]?.offsetTop ?? 0) - list.clientHeight / 2;
    };
  },

  curves(trace) {
    const updates = trace.scene.series.map((series) => panels.curve(trace, series));
    return ({ time }) => {
      for (const update of updates) update(time);
    };
  },

  curve({ scene, end, runEnd }, { name, unit, times, curves }) {
    const shown = times.findLastIndex((time) => time <= end) + 2;
    const known = curves.flatMap((values) => values.slice(0, shown)).filter((value) => value !== null);
    const [low, high] = [Math.min(...known), Math.max(...known)];
    const at = (value, index) => `${(100 * times[index]) / end},${92 - (84 * (value - low)) / (high - low || 1)}`;
    const style = { fill: "none", "vector-effect": "non-scaling-stroke" };
    const lines = curves.map((values, robot) => {
      const points = values.slice(0, shown).flatMap((value, index) => (value === null ? [] : [at(value, index)]));
      const stroke = curves.length > 1 ? scene.robots[robot].colour : "#0b63a5";
      return shape("polyline", { points: points.join(" "), stroke, ...style });
    });
    const [cursor, output] = [shape("path", { stroke: "#1c2430", ...style }), element("b")];
    const frame = { class: "picture", viewBox: "0 0 100 100", preserveAspectRatio: "none", "aria-hidden": true };
    const chart = shape("svg", frame, ...lines, cursor);
    byId("curves").append(element("figure", {}, element("figcaption", {}, name, output), chart));
    return (time) => {
      const value = curves[0][time < runEnd ? times.findIndex((each) => each >= time) : times.length - 1] ?? null;
      cursor.setAttribute("d", `M${100 * Math.min(1, time / end)},0v100`);
      if (curves.length > 1) output.textContent = `${quantity(low)} to ${quantity(high, unit)}`;
      else output.textContent = value === null ? "" : quantity(value, unit);
    };
  },
};
