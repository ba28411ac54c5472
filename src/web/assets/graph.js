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
  const places = [];
  nodes.forEach(({ inputs, isLast }, index) => {
    const column = isLast ? deepest : depths[index];
    const row = Math.max(filled[column], inputs.length && Math.min(...inputs.map((input) => places[input].row)));
    filled[column] = row + 1;
    places.push({ column, row, x: column * (BOX.width + GAP.x) + 1, y: row * (BOX.height + GAP.y) + 1 });
  });
  const edge = (from, to) => {
    const [y1, y2] = [from.y + BOX.height / 2, to.y + BOX.height / 2];
    const [bend, middle] = [to.x - GAP.x, to.x - GAP.x / 2];
    return svg("path", { d: `M${from.x + BOX.width},${y1} H${bend} C${middle},${y1} ${middle},${y2} ${to.x},${y2}` });
  };
  const size = { width: (deepest + 1) * (BOX.width + GAP.x) - GAP.x + 2, height: Math.max(...filled) * (BOX.height + GAP.y) };
  return svg("svg", { class: "graph", ...size, role: "img", "aria-label": "The job's graph" },
    nodes.map(({ inputs }, index) => inputs.map((input) => edge(places[input], places[index]))),
    nodes.map(({ title, lines, tone }, index) =>
      svg("g", { class: tone, transform: `translate(${places[index].x} ${places[index].y})` },
        svg("title", {}, title),
        svg("rect", { ...BOX, rx: 8 }),
        svg("text", { class: "name", x: 10, y: 20 }, shortened(title, 25)),
        lines.map((line, number) => svg("text", { x: 10, y: 38 + 16 * number }, line)))));
}
