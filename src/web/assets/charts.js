import { clock, el, svg } from "./text.js";

const WIDTH = 1000;
const HEIGHT = 100;

const plot = (label, ...shapes) =>
  svg("svg", { class: "plot", viewBox: `0 0 ${WIDTH} ${HEIGHT}`, preserveAspectRatio: "none",
               role: "img", "aria-label": label }, shapes);

/** `points` are [time, value], oldest first. The axis includes zero. */
export function lineChart(title, points, format, absent) {
  const known = points.filter(([, value]) => value != null);
  if (known.length < 2) {
    return el("section", {}, el("h2", {}, title), el("p", { class: "muted" }, absent));
  }
  const values = known.map(([, value]) => value);
  const [low, high] = [Math.min(0, ...values), Math.max(0, ...values)];
  const [start, end] = [known[0][0], known.at(-1)[0]];
  const x = (time) => ((time - start) / (end - start)) * WIDTH;
  const y = (value) => HEIGHT - ((value - low) / (high - low || 1)) * HEIGHT;
  const line = known.map(([time, value]) => `${x(time).toFixed(1)},${y(value).toFixed(1)}`).join(" ");
  return el("section", {},
    el("h2", {}, title),
    el("div", { class: "ends" },
      el("span", { class: "figure" }, format(values.at(-1))),
      el("span", { class: "muted" }, `peak ${format(Math.max(...values))}`)),
    plot(title,
      svg("polygon", { class: "area", points: `0,${y(0)} ${line} ${WIDTH},${y(0)}` }),
      svg("polyline", { class: "line", points: line })),
    el("div", { class: "ends muted" }, el("span", {}, clock(start)), el("span", {}, clock(end))));
}

/** `bars` are {value, title}. They take `slots` places, filled from the right. */
export function barChart(label, bars, slots = bars.length) {
  const high = Math.max(...bars.map((bar) => bar.value)) || 1;
  const step = WIDTH / slots;
  return plot(label, bars.map(({ value, title }, index) => {
    const height = value && Math.max((value / high) * HEIGHT, 2);
    const x = WIDTH - (bars.length - index - 0.1) * step;
    return svg("rect", { x, y: HEIGHT - height, width: step * 0.8, height }, svg("title", {}, title));
  }));
}

/** One row of a timeline. `marks` are {from, to, tone}; without `to` it is a moment. */
export function lane(marks, start, end) {
  const x = (time) => Math.max((time - start) / (end - start || 1), 0) * 97;
  return svg("svg", { class: "lane", viewBox: "0 0 100 20", preserveAspectRatio: "none", "aria-hidden": "true" },
    svg("rect", { class: "track", y: 9.5, width: 100, height: 1 }),
    marks.map(({ from, to, tone }) =>
      svg("rect", to ? { class: tone, x: x(from), y: 7, width: x(to) - x(from) + 1, height: 6 }
                     : { class: tone, x: x(from), y: 3, width: 2, height: 14 })));
}
