// Elements and figures. Strings become text nodes, never markup.

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value != null) node.setAttribute(name, value);
  }
  node.append(...children.flat(Infinity).filter(Boolean));
  return node;
}

export const el = (name, attributes, ...children) =>
  fill(document.createElement(name), attributes, children);

export const svg = (name, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", name), attributes, children);

export const tag = (tone, text) => el("span", { class: `tag ${tone}` }, text);
export const muted = (...text) => el("span", { class: "muted" }, text);

export const table = (headings, rows) =>
  el("div", { class: "scroll" },
    el("table", {},
      el("tr", {}, headings.map((heading) => el("th", {}, heading))),
      rows.map((cells) => el("tr", {}, cells.map((cell) => el("td", {}, cell))))));

export const sum = (numbers) => numbers.reduce((total, number) => total + number, 0);

export const number = (value) => Math.round(value).toLocaleString("en-US");

export const count = (value, noun) => `${number(value)} ${noun}${Math.round(value) === 1 ? "" : "s"}`;

function scaled(value, units) {
  const [size, unit] = units.findLast(([least]) => Math.abs(value) >= least) ?? units[0];
  const amount = value / size;
  return `${Math.abs(amount) < 10 ? +amount.toFixed(1) : Math.round(amount)} ${unit}`;
}

export const bytes = (value) =>
  scaled(value, [[1, "B"], [2 ** 10, "KB"], [2 ** 20, "MB"], [2 ** 30, "GB"]]);

export const duration = (millis) =>
  scaled(millis, [[1, "ms"], [1e3, "s"], [6e4, "min"], [36e5, "h"], [864e5, "d"]]);

export const ago = (time, now) => `${duration(Math.max(Math.round((now - time) / 1e3), 1) * 1e3)} ago`;

export const clock = (time) => new Date(time).toLocaleTimeString("en-GB");

export const lag = (value, unit) =>
  value == null ? "unknown" : unit === "byte" ? bytes(value) : count(value, unit);

export function totalLag(source) {
  const known = source.splits.map((split) => split.lag).filter((value) => value != null);
  return known.length ? sum(known) : null;
}
