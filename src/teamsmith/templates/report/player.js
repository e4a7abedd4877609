(() => {
  const MOST_LISTED = 200;
  const SECONDS_TO_PLAY = 25;
  const scene = readJson("scene");
  const trace = new RunTrace(scene);
  const view = new MapView(byId("map"), scene, trace);
  const slider = byId("time");
  const layers = Object.fromEntries(["paths", "sensors", "links", "names", "tilted"].map((name) => [name, byId(`show-${name}`)]));
  const runEnd = trace.times.at(-1);
  let [time, playing, latestEvent] = [0, null, null];

  function robotRow(robot) {
    const [meter, output] = [element("meter", { low: 0.2, optimum: 1, "aria-label": "Battery" }), element("output")];
    meter.hidden = !robot.battery;
    byId("robots").append(element("div", {}, element("i", { style: `background: ${robot.colour}` }), element("span", {}, robot.name), meter, output));
    return (state) => {
      meter.value = state.charge;
      const facts = [robot.battery && `${Math.round(100 * state.charge)}%`, robot.flies && `↑ ${state.point[2].toFixed(2)} m`, !state.working && "stopped"];
      output.textContent = facts.filter(Boolean).join(" ");
    };
  }

  function eventRow([time, text, isMishap]) {
    const button = element("button", isMishap ? { class: "missed" } : {}, element("time", {}, quantity(time, "s")), text);
    button.onclick = () => (pause(), seek(time));
    return byId("events").appendChild(element("li", {}, button));
  }

  function curve({ name, unit, times, curves }) {
    const shown = times.findLastIndex((time) => time <= trace.end) + 2;
    const known = curves.flatMap((values) => values.slice(0, shown)).filter((value) => value !== null);
    const [low, high] = [Math.min(...known), Math.max(...known)];
    const at = (value, index) => `${(100 * times[index]) / trace.end},${92 - (84 * (value - low)) / (high - low || 1)}`;
    const line = { fill: "none", "vector-effect": "non-scaling-stroke" };
    const lines = curves.map((values, robot) => {
      const points = values.slice(0, shown).flatMap((value, index) => (value === null ? [] : [at(value, index)]));
      return shape("polyline", { points: points.join(" "), stroke: curves.length > 1 ? scene.robots[robot].colour : "#0b63a5", ...line });
    });
    const [cursor, output] = [shape("path", { stroke: "#1c2430", ...line }), element("b")];
    const chart = shape("svg", { viewBox: "0 0 100 100", preserveAspectRatio: "none" }, ...lines, cursor);
    byId("curves").append(element("figure", {}, element("figcaption", {}, name, output), chart));
    return (time) => {
      const value = curves[0][time < runEnd ? times.findIndex((each) => each >= time) : times.length - 1] ?? null;
      cursor.setAttribute("d", `M${100 * Math.min(1, time / trace.end)},0v100`);
      output.textContent = curves.length > 1 ? `${quantity(low)} to ${quantity(high, unit)}` : value === null ? "" : quantity(value, unit);
    };
  }

  const robotRows = scene.robots.slice(0, MOST_LISTED).map(robotRow);
  const eventRows = scene.events.map(eventRow);
  const curves = scene.series.map(curve);

  function draw() {
    const states = trace.statesAt(time);
    view.draw(time, states, Object.fromEntries(Object.entries(layers).map(([name, box]) => [name, box.checked])));
    robotRows.forEach((update, index) => update(states[index]));
    curves.forEach((update) => update(time));
    const latest = scene.events.findLastIndex(([when]) => when <= time);
    eventRows.forEach((row, index) => row.classList.toggle("later", index > latest));
    if (latest !== latestEvent && !byId("events").matches(":hover")) {
      byId("events").scrollTop = (eventRows[latest]?.offsetTop ?? 0) - byId("events").clientHeight / 2;
    }
    latestEvent = latest;
    byId("clock").textContent = `${time.toFixed(trace.end < 1000 ? 1 : 0)} s`;
  }

  function seek(to) {
    slider.value = time = to;
    draw();
  }

  // The slider spans the time in which robots move, and its last stop is the run's end.
  const stopAt = (to) => (to >= trace.end * (1 - 1e-9) ? runEnd : to);

  function pause() {
    cancelAnimationFrame(playing);
    [playing, byId("play").textContent] = [null, "Play"];
  }

  function play() {
    let before = performance.now();
    if (time >= trace.end) time = 0;
    byId("play").textContent = "Pause";
    playing = requestAnimationFrame(function step(now) {
      seek(stopAt(time + (Math.max(0, now - before) / 1000) * Number(byId("speed").value)));
      before = now;
      if (time >= trace.end) pause();
      else playing = requestAnimationFrame(step);
    });
  }

  function offer(layer, isThere, isOn = isThere) {
    layers[layer].parentElement.hidden = !isThere;
    layers[layer].checked = isOn;
    layers[layer].onchange = draw;
  }

  const [west, south, east, north, top] = scene.bounds;
  offer("paths", true, trace.count <= 60);
  offer("names", true, trace.count <= 12);
  offer("sensors", scene.robots.some((robot) => robot.footprints.length));
  offer("links", scene.frames.range.low > 0 || scene.frames.range.step > 0);
  offer("tilted", top > 0, top > 0.05 * Math.max(east - west, north - south));

  const speeds = [0.2, 1, 2, 5, 10, 20, 50, 100, 200, 500, 2000].filter((speed) => speed <= Math.max(1, trace.end / 2));
  byId("speed").append(...speeds.map((speed) => element("option", { value: speed }, `${speed}×`)));
  byId("speed").value = speeds.find((speed) => speed >= Math.max(1, trace.end / SECONDS_TO_PLAY)) ?? speeds.at(-1);

  const KEY = { site: "□ site, filled once served", object: "◇ object, filled once seen", charger: "△ charger", supply: "♢ supply", lift: "⇕ lift" };
  const objectsMove = Object.keys(scene.courses ?? {}).length > 0;
  const outdoors = [objectsMove && "⋯ an object's course", scene.keepOuts?.length && "red area: keep-out zone"].filter(Boolean);
  const key = [...new Set(scene.places.map((place) => KEY[place.kind])), ...outdoors, "✕ stopped robot", "drag to move, or to turn with height shown"];
  byId("key").textContent = key.join(" · ");
  if (trace.end < runEnd) byId("quiet").textContent = `${objectsMove ? "No robot" : "Nothing"} moves from ${quantity(trace.end, "s")} to its end at ${quantity(runEnd, "s")}.`;
  if (scene.moreEvents) byId("events").after(element("p", { class: "note" }, `${quantity(scene.moreEvents)} more are not listed.`));

  slider.max = trace.end;
  slider.oninput = () => (pause(), seek(stopAt(Number(slider.value))));
  byId("play").onclick = () => (playing === null ? play() : pause());
  byId("zoom").oninput = ({ target }) => ((view.zoom = 2 ** target.value), draw());
  view.svg.onpointerdown = (event) => view.svg.setPointerCapture(event.pointerId);
  view.svg.onpointermove = (event) => event.buttons && (view.drag(event.movementX, event.movementY), draw());
  byId("save-map").onclick = () => {
    const picture = filled(view.svg.cloneNode(true), { width: view.svg.clientWidth }, []);
    download("replay", URL.createObjectURL(new Blob([new XMLSerializer().serializeToString(picture)], { type: "image/svg+xml" })));
  };
  window.addEventListener("resize", draw);
  seek(runEnd); // a still of the whole run says more than one of its start
})();
