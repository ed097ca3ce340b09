// The two drawings: wave height over time, and the directional spectrum.

const HOUR_MS = 3_600_000;
const TICK_HOURS = [1, 3, 6, 12, 24, 48, 168, 336, 720, 2160, 4380, 8760, 17520, 43800, 876000];
const MARGIN = { left: 44, right: 10, top: 10, bottom: 24 };

function add(parent, tag, attributes, text = "") {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.textContent = text;
  parent.append(element);
}

// Runs of rows that have a height and lie close together. A line must not bridge an outage.
function unbrokenRuns(rows) {
  const steps = rows.slice(1).map((row, i) => row.time - rows[i].time);
  const sorted = steps.toSorted((a, b) => a - b);
  const longest = Math.max(3 * (sorted[sorted.length >> 1] ?? 0), 1.1 * HOUR_MS);
  const runs = [[]];
  rows.forEach((row, i) => {
    if (row.hs === null || steps[i - 1] > longest) runs.push([]);
    if (row.hs !== null) runs.at(-1).push(row);
  });
  return runs.filter((run) => run.length);
}

export function drawHeights(svg, chart, limit) {
  svg.replaceChildren();
  const { width, height } = svg.getBoundingClientRect();
  const rows = chart.radar.map(([time, hs, low, high]) => ({ time, hs, low: low ?? hs, high: high ?? hs }));
  const highest = Math.max(1, limit ?? 0, ...rows.map((row) => row.high), ...chart.buoy.map(([, hs]) => hs));
  const stepM = [0.5, 1, 2, 5, 10].find((step) => highest / step < 5.5);
  const topM = Math.ceil((1.03 * highest) / stepM) * stepM;
  const span = Math.max(chart.end - chart.start, 1);
  const x = (time) => MARGIN.left + ((time - chart.start) / span) * (width - MARGIN.left - MARGIN.right);
  const y = (hs) => height - MARGIN.bottom - (hs / topM) * (height - MARGIN.top - MARGIN.bottom);
  const level = (hs) => `M${MARGIN.left},${y(hs)}H${width - MARGIN.right}`;

  for (let hs = 0; hs <= topM; hs += stepM) {
    add(svg, "path", { class: "grid", d: level(hs) });
    add(svg, "text", { x: MARGIN.left - 5, y: y(hs) + 4, "text-anchor": "end" }, `${hs} m`);
  }
  const tickHours = TICK_HOURS.find((hours) => span / (hours * HOUR_MS) < width / 85) ?? Infinity;
  const tickMs = tickHours * HOUR_MS;
  for (let time = Math.ceil(chart.start / tickMs) * tickMs; time <= chart.end; time += tickMs) {
    const date = new Date(time);
    const parts = tickHours > 336 ? { month: "short", year: "numeric" } : { day: "numeric", month: "short" };
    const day = date.toLocaleDateString("en-GB", { ...parts, timeZone: "UTC" });
    const label = tickHours < 24 && date.getUTCHours() ? date.toISOString().slice(11, 16) : day;
    add(svg, "path", { class: "grid", d: `M${x(time)},${y(0)}V${y(topM)}` });
    add(svg, "text", { x: Math.min(x(time), width - 28), y: height - 5, "text-anchor": "middle" }, label);
  }
  for (const run of unbrokenRuns(rows)) {
    const points = (name) => run.map((row) => `${x(row.time)},${y(row[name])}`);
    add(svg, "polygon", { class: "interval", points: [...points("high"), ...points("low").reverse()].join(" ") });
    add(svg, "path", { class: run.length > 1 ? "radar" : "radar lone", d: `M${points("hs").join("L")}h0.1` });
  }
  if (chart.buoy.length) {
    add(svg, "path", { class: "buoy", d: chart.buoy.map(([time, hs]) => `M${x(time)},${y(hs)}h0.1`).join("") });
  }
  if (limit) add(svg, "path", { class: "limit", d: level(limit) });
}

// North is up, long waves are near the centre, and energy lies on the side that it comes from.
export function drawSpectrum(svg, { freq, dir, efth }) {
  svg.replaceChildren();
  const radius = (hertz) => (100 * hertz) / 0.25;
  const at = (hertz, degrees) => {
    const angle = (degrees * Math.PI) / 180;
    return `${radius(hertz) * Math.sin(angle)},${-radius(hertz) * Math.cos(angle)}`;
  };
  const peak = efth ? Math.max(...efth.flat()) : 0;
  const [ratio, half] = [Math.sqrt(freq[1] / freq[0]), (dir[1] - dir[0]) / 2];
  freq.forEach((hertz, i) => {
    dir.forEach((from, j) => {
      if (!peak || efth[i][j] < 0.01 * peak || hertz > 0.25) return;
      const [inner, outer] = [hertz / ratio, hertz * ratio];
      const corners = [at(inner, from - half), at(outer, from - half), at(outer, from + half), at(inner, from + half)];
      add(svg, "polygon", { class: "energy", points: corners.join(" "), opacity: Math.sqrt(efth[i][j] / peak) });
    });
  });
  for (const seconds of [12, 6, 4]) {
    add(svg, "circle", { class: "grid", r: radius(1 / seconds) });
    add(svg, "text", { x: 0.7 * radius(1 / seconds), y: 0.7 * radius(1 / seconds) }, `${seconds} s`);
  }
  for (const [name, x, y] of [["N", 0, -111], ["E", 111, 0], ["S", 0, 111], ["W", -111, 0]]) {
    add(svg, "text", { x, y }, name);
  }
}
