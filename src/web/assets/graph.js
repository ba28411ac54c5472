// Draws a job's sources, operators and sinks from left to right.
import { svg } from "./text.js";

const BOX = { width: 210, height: 64 };
const GAP = { x: 44, y: 14 };

const shortened = (text, most) => (text.length > most ? `…${text.slice(1 - most)}` : text);

/** `nodes` are {title, lines, tone, inputs, isLast}. Inputs are the indices of earlier nodes. */
export function graph(nodes) {
  const depths = [];
  for (const { inputs } of nodes) depths.push(Math.max(-1, ...inputs.map((input) => depths[input])) + 1);
  const deepest = Math.max(...depths);
  const filled = Array(deepest + 1).fill(0);
  const take = (column) => ({ column, x: column * (BOX.width + GAP.x) + 1, y: filled[column]++ * (BOX.height + GAP.y) + 1 });
  const places = [];
  const edges = [];
  nodes.forEach(({ inputs, isLast }, index) => {
    const place = (places[index] = take(isLast ? deepest : depths[index]));
    for (const from of inputs.map((input) => places[input])) {
      // An edge takes a place in each column that it skips, so that it passes behind no box.
      const skipped = Array.from({ length: place.column - from.column - 1 }, (_, step) => take(from.column + step + 1));
      edges.push([from, ...skipped, place]);
    }
  });
  const middle = ({ y }) => y + BOX.height / 2;
  const path = ([first, ...rest]) => `M${first.x + BOX.width},${middle(first)}` + rest.map((to, step) => {
    const bend = to.x - GAP.x / 2;
    return ` H${to.x - GAP.x} C${bend},${middle(rest[step - 1] ?? first)} ${bend},${middle(to)} ${to.x},${middle(to)}`;
  }).join("");
  const size = { width: (deepest + 1) * (BOX.width + GAP.x) - GAP.x + 2, height: Math.max(...filled) * (BOX.height + GAP.y) };
  return svg("svg", { class: "graph", ...size, role: "img", "aria-label": "The job's graph" },
    edges.map((edge) => svg("path", { d: path(edge) })),
    nodes.map(({ title, lines, tone }, index) =>
      svg("g", { class: tone, transform: `translate(${places[index].x} ${places[index].y})` },
        svg("title", {}, title),
        svg("rect", { ...BOX, rx: 8 }),
        svg("text", { class: "name", x: 10, y: 20 }, shortened(title, 25)),
        lines.map((line, number) => svg("text", { x: 10, y: 38 + 16 * number }, line)))));
}
