// Plays a run: the clock, and the controls of the map.
const trace = new RunTrace(readJson("scene"));
(() => {
  const SECONDS_TO_PLAY = 25;
  const SPEEDS = [0.2, 1, 2, 5, 10, 20, 50, 100, 200, 500, 2000];
  const ARROWS = { ArrowLeft: [30, 0], ArrowRight: [-30, 0], ArrowUp: [0, 30], ArrowDown: [0, -30] };
  const KEY = {
    site: "□ site, filled once served",
    object: "◇ object, filled once confirmed",
    charger: "△ charger",
    supply: "♢ supply",
    lift: "⇕ lift",
  };
  const { scene, end, runEnd } = trace;
  const view = new MapView(byId("map"), trace);
  const [slider, moment, speed, zoom] = ["time", "moment", "speed", "zoom"].map(byId);
  const layers = Object.fromEntries([...document.querySelectorAll("[id^=show-]")].map((box) => [box.id.slice(5), box]));
  const updates = [panels.robots(trace), panels.work(trace), panels.events(trace, stopAt), panels.curves(trace)];
  let [time, playing] = [runEnd, null];

  function draw() {
    const now = { time, states: trace.statesAt(time), jobs: trace.jobsAt(time) };
    view.zoom = 2 ** zoom.value;
    view.draw(now, Object.fromEntries(Object.entries(layers).map(([name, box]) => [name, box.checked])));
    for (const update of updates) update(now);
    slider.value = time;
    slider.ariaValueText = byId("clock").textContent = `${time.toFixed(end < 1000 ? 1 : 0)} s`;
  }

  function stopAt(when) {
    link.set(moment, when >= runEnd ? "" : when);
  }

  // The slider spans the time in which robots move, and its last stop is the run's end.
  const orTheEnd = (when) => (when >= end * (1 - 1e-9) ? runEnd : when);

  function showMoment() {
    cancelAnimationFrame(playing);
    [playing, byId("play").textContent] = [null, "Play"];
    const wanted = Number.parseFloat(moment.value);
    time = wanted >= 0 ? Math.min(wanted, runEnd) : runEnd; // a still of the whole run says more than one of its start
    draw();
  }

  function play() {
    let before = performance.now();
    if (time >= end) time = 0;
    byId("play").textContent = "Pause";
    playing = requestAnimationFrame(function step(now) {
      time = orTheEnd(time + (Math.max(0, now - before) / 1000) * Number(speed.value));
      before = now;
      if (time >= end) return stopAt(time);
      draw();
      playing = requestAnimationFrame(step);
    });
  }

  function offer(layer, isThere, isOn = isThere) {
    layers[layer].parentElement.hidden = !isThere;
    layers[layer].checked = isOn;
  }

  function offerChoices() {
    const [west, south, east, north, top] = scene.bounds;
    const hasSensors = scene.robots.some((robot) => robot.footprints.length);
    offer("paths", true, trace.count <= 60);
    offer("names", true, trace.count <= 12);
    offer("sensors", hasSensors);
    offer("ground", scene.grounds.length > 0);
    offer("links", scene.frames.range.low > 0 || scene.frames.range.step > 0);
    offer("tilted", top > 0, top > 0.05 * Math.max(east - west, north - south) && !scene.grounds.length);
    const speeds = SPEEDS.filter((each) => each <= Math.max(1, end / 2));
    speed.append(...speeds.map((each) => new Option(`${each}×`, each)));
    speed.value = speeds.find((each) => each >= Math.max(1, end / SECONDS_TO_PLAY)) ?? speeds.at(-1);
    Object.assign(slider, { max: end });
  }

  function writeKey() {
    const objectsMove = Object.keys(scene.courses).length > 0;
    const key = [
      ...new Set(scene.places.map((place) => KEY[place.kind])),
      scene.places.some(({ seen, done }) => seen != null && seen !== done) && "ringed ◇: seen, but it lacks a witness",
      objectsMove && "⋯ an object's course",
      scene.keepOuts.length && "red outline: keep-out zone",
      scene.grounds.length && "blue ground: covered; orange, at the end: missed",
      scene.jobs.length && "a number: jobs that wait there",
      scene.queued.length && "dotted ring: a robot that queues",
      "✕ stopped robot",
      "drag or use the arrow keys to move, or to turn with height shown",
    ];
    byId("key").textContent = key.filter(Boolean).join(" · ");
    const still = `${objectsMove ? "No robot" : "Nothing"} moves from ${quantity(end, "s")}`;
    if (end < runEnd) byId("quiet").textContent = `${still} to its end at ${quantity(runEnd, "s")}.`;
  }

  function shift(right, down) {
    view.drag(right, down);
    draw();
  }

  offerChoices();
  writeKey();
  slider.oninput = () => {
    const when = orTheEnd(Number(slider.value));
    moment.value = when >= runEnd ? "" : when;
    showMoment();
  };
  slider.onchange = link.save;
  byId("play").onclick = () => (playing === null ? play() : stopAt(time));
  byId("recentre").onclick = () => {
    view.recentre();
    link.set(zoom, 0);
    link.save();
  };
  byId("save-map").onclick = () => view.save("replay");
  view.svg.onpointerdown = (event) => view.svg.setPointerCapture(event.pointerId);
  view.svg.onpointermove = (event) => event.buttons && shift(event.movementX, event.movementY);
  view.svg.onkeydown = (event) => {
    if (!ARROWS[event.key]) return;
    event.preventDefault();
    shift(...ARROWS[event.key]);
  };
  addEventListener("resize", draw);
  link.bind({ t: moment }, showMoment);
  link.bind({ ...layers, speed, zoom }, draw);
})();
