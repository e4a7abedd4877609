// Sends each free robot to the nearest site that nobody has taken, and home once there is none.
const readline = require("node:readline");

const send = (message) => console.log(JSON.stringify(message));
let free = [];

function dispatch(robot) {
  const [x, y] = robot.position;
  const distance = (site) => Math.hypot(site.position[0] - x, site.position[1] - y);
  const site = free.sort((a, b) => distance(a) - distance(b)).shift();
  send(site ? { type: "visit", robot: robot.name, site: site.name } : { type: "go_home", robot: robot.name });
}

readline.createInterface({ input: process.stdin }).on("line", (line) => {
  const message = JSON.parse(line);
  if (message.type === "start") {
    send({ type: "ready", protocol: 1 });
    send({ type: "subscribe", events: ["task_done"] });
    free = message.world.sites;
    message.robots.forEach(dispatch);
  } else if (message.type === "task_done") {
    dispatch(message.robot);
  }
  send({ type: "done", turn: message.turn, used_seed: false });
});
