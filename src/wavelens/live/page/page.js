// Keeps the page up to date. Everything from the server is set as text, never as markup.

import { drawHeights, drawSpectrum } from "./charts.js";

const POLL_MS = 1000;
const TIMEOUT_MS = 5000;
const REDRAW_MS = 30_000;
const KNOT_M_S = 0.5144;
const POINTS = "N NNE NE ENE E ESE SE SSE S SSW SW WSW W WNW NW NNW".split(" ");

const element = (id) => document.getElementById(id);
const write = (id, text) => (element(id).textContent = text);
const fixed = (value, digits) => (value === null ? "–" : value.toFixed(digits));
const compass = (degrees) => (degrees === null ? "–" : POINTS[Math.round(degrees / 22.5) % 16]);
const clock = (time) => `${time.slice(0, 10)} ${time.slice(11, 16)} UTC`;

let latest = null;
let heardAt = 0;
let period = ""; // a query; empty for the last 48 hours
let drawn = { row: null, at: 0 };

async function get(path) {
  const response = await fetch(path, { signal: AbortSignal.timeout(TIMEOUT_MS) });
  if (!response.ok) throw new Error(`${path}: ${response.status}`);
  return response.json();
}

function ago(seconds) {
  if (seconds < 90) return `${Math.max(Math.round(seconds), 0)} s ago`;
  if (seconds < 5400) return `${Math.round(seconds / 60)} min ago`;
  if (seconds < 172_800) return `${Math.round(seconds / 3600)} hours ago`;
  return `${Math.round(seconds / 86_400)} days ago`;
}

function system(name) {
  const [hs, tp, from] = ["hs", "tp", "direction"].map((key) => latest[`${name}_${key}`]);
  if (tp === null) return latest.tp === null ? "–" : "none";
  return `${fixed(hs, 1)} m, ${fixed(tp, 1)} s, from ${compass(from)}`;
}

function showValues() {
  const known = (value, text) => (value === null ? "" : text);
  document.title = `${latest.station}: sea state`;
  write("station", latest.station);
  write("hs", fixed(latest.hs, 1));
  const interval = `${fixed(latest.hs_low, 1)} to ${fixed(latest.hs_high, 1)} m, with 90% certainty.`;
  const mean = ` Mean over ${latest.running_mean_min} min: ${fixed(latest.hs_mean, 1)} m.`;
  write("hs-detail", known(latest.hs, interval) + known(latest.hs_mean, mean));
  write("hmax", fixed(latest.hmax, 1));
  write("tp", fixed(latest.tp, 1));
  write("tp-detail", known(latest.tm02, `Mean period ${fixed(latest.tm02, 1)} s`));
  write("direction", compass(latest.direction));
  write("direction-detail", known(latest.direction, `${fixed(latest.direction, 0)}°`));
  write("current", fixed(latest.current_speed, 1));
  const toward = `${compass(latest.current_direction)} (${fixed(latest.current_direction, 0)}°)`;
  write("current-detail", known(latest.current_speed, `${fixed(latest.current_speed / KNOT_M_S, 1)} kn, toward ${toward}`));
  write("swell", system("swell"));
  write("wind-sea", system("wind_sea"));
}

function* messages(connected) {
  if (!connected) yield ["alarm", "Disconnected from the station. These values are no longer updated."];
  if (!latest) return;
  for (const alarm of latest.alarms) yield ["alarm", alarm.text];
  for (const problem of latest.problems) yield ["warning", problem];
  if (!latest.time) {
    yield ["note", "No recording yet. Waiting for the radar's first file."];
    return;
  }
  if (latest.stale) yield ["warning", "Stale: these values are not of the present sea."];
  if (latest.quality === 4) {
    if (latest.zones === 0 && !latest.problems.some((problem) => problem.includes(latest.reason))) {
      yield ["warning", `The latest recording gave no values: ${latest.reason}.`];
    }
    const last = latest.last_usable;
    if (last?.hs) yield ["note", `The last usable one, at ${clock(last.time)}, gave ${fixed(last.hs, 1)} m.`];
  } else if (latest.quality === 3) {
    const reason = latest.reason;
    yield ["warning", reason.startsWith("uncalibrated") ? `U${reason.slice(1)}.` : `Use with care: ${reason}.`];
  }
  if (latest.simulated && latest.calibrated) yield ["note", "The recording or the model is simulated."];
}

function showState(connected) {
  document.body.classList.toggle("disconnected", !connected);
  document.body.classList.toggle("stale", Boolean(latest?.time && latest.stale));
  const age = latest?.time && ago(latest.age_s + (performance.now() - heardAt) / 1000);
  write("age", age ? `Recorded ${age}, at ${clock(latest.time)}` : "No recording");
  const items = [...messages(connected)].map(([className, textContent]) =>
    Object.assign(document.createElement("li"), { className, textContent }),
  );
  // Only on a change, or a screen reader would repeat them each second.
  if (items.map((item) => item.textContent).join("") !== element("messages").textContent) {
    element("messages").replaceChildren(...items);
  }
}

async function draw() {
  const [chart, spectrum] = await Promise.all([get(`chart.json${period}`), get("spectrum.json")]);
  drawHeights(element("chart"), chart, latest.hs_limit);
  drawSpectrum(element("spectrum"), spectrum.time === latest.time ? spectrum : { ...spectrum, efth: null });
  const legend = [
    chart.radar.length ? "Blue: the radar, with its 90% interval." : "No recordings in this period.",
    chart.buoy.length ? "Yellow: the buoy." : "",
    latest.hs_limit ? "Red: the alarm's limit." : "",
    "Times are UTC.",
  ];
  write("legend", legend.filter(Boolean).join(" "));
  element("download").href = `series.csv${period}`;
  element("picture").hidden = !latest.picture_time;
  if (latest.picture_time) {
    element("picture").src = `picture.png?${encodeURIComponent(latest.picture_time)}`;
    write("picture-detail", `${clock(latest.picture_time)}, north up`);
  }
}

async function update() {
  let connected = true;
  try {
    latest = await get("latest.json");
    heardAt = performance.now();
    showValues();
    showState(true);
    const row = JSON.stringify([latest.time, latest.hs, latest.picture_time, period, innerWidth]);
    if (row !== drawn.row || heardAt - drawn.at > REDRAW_MS) {
      await draw();
      drawn = { row, at: heardAt };
    }
  } catch {
    connected = false;
  }
  showState(connected);
  setTimeout(update, POLL_MS);
}

element("period").addEventListener("submit", (event) => {
  event.preventDefault();
  const [start, end] = [...new FormData(event.target).values()].sort();
  period = `?start=${start}&end=${end}T23:59:59`;
  write("period-name", `${start} to ${end}`);
});
element("period").addEventListener("reset", () => {
  period = "";
  write("period-name", "last 48 hours");
});
update();
