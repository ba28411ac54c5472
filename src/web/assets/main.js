// Asks the API once a second, and draws the chosen job.
import { panels } from "./panels.js";
import { clock, el } from "./text.js";
import { verdict } from "./verdict.js";

const KEPT = { samples: 1800, commits: 200 };
const histories = new Map();
let lastAnswer;

async function ask(path) {
  const response = await fetch(path, { signal: AbortSignal.timeout(10_000) });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

async function historyOf(job) {
  const key = `${job.id} ${job.started_time}`;
  const history = histories.get(key) ?? { samples: [], commits: [] };
  for (const [name, most] of Object.entries(KEPT)) {
    const added = await ask(`api/jobs/${job.id}/${name}?after=${history[name].at(-1)?.time ?? 0}`);
    history[name] = [...history[name], ...added].slice(-most);
  }
  histories.set(key, history);
  return history;
}

/** Changes only what differs, so that scrolling, focus and a selection outlast a refresh. */
function patch(parent, children) {
  children.forEach((next, index) => {
    const old = parent.childNodes[index];
    if (!old) return parent.append(next);
    if (old.isEqualNode(next)) return;
    if (old.nodeName !== next.nodeName || !(old instanceof Element)) return old.replaceWith(next);
    for (const name of old.getAttributeNames()) if (!next.hasAttribute(name)) old.removeAttribute(name);
    for (const { name, value } of next.attributes) old.setAttribute(name, value);
    patch(old, [...next.childNodes]);
  });
  while (parent.childNodes.length > children.length) parent.lastChild.remove();
}

const show = (id, content) => patch(document.getElementById(id), [...el("div", {}, content).childNodes]);

function showVerdict({ tone, headline, details }) {
  document.getElementById("verdict").className = `wide ${tone}`;
  show("verdict", [
    el("h1", {}, headline),
    details.map((text, index) => el("p", { class: index === details.length - 1 && index ? "muted" : null }, text)),
  ]);
}

async function refresh() {
  const { version, time: now, jobs } = await ask("api/jobs");
  const job = jobs.find(({ id }) => location.hash === `#${id}`) ?? jobs[0];
  const view = job && { job, now, ...(await historyOf(job)) };
  lastAnswer = now;
  show("about", `${version} · ${clock(now)}`);
  show("jobs", jobs.map((one) =>
    el("a", { href: `#${one.id}`, class: verdict(one, now).tone, "aria-current": one === job ? "page" : null }, one.name)));
  document.title = job ? `${job.name} · Inlet` : "Inlet";
  showVerdict(job ? verdict(job, now) : { tone: "quiet", headline: "No job has started yet", details: [] });
  for (const [id, panel] of Object.entries(panels)) show(id, view && panel(view));
}

while (true) {
  try {
    if (!document.hidden) await refresh();
    document.body.classList.remove("offline");
  } catch (error) {
    document.body.classList.add("offline");
    const details = [lastAnswer ? `This is how things stood at ${clock(lastAnswer)}.` : "", error.message];
    showVerdict({ tone: "bad", headline: "Inlet does not answer", details });
  }
  await new Promise((resolve) => {
    setTimeout(resolve, 1000);
    window.onhashchange = resolve;
  });
}
