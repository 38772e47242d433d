"use strict";

// Whatever comes from the engine goes into the page as textContent, never as markup.

const refreshEvery = 1000; // ms
const patience = 5000; // ms

const byId = (id) => document.getElementById(id);

function add(parent, tag, className = "", text = "") {
  const element = parent.appendChild(document.createElement(tag));
  element.className = className;
  element.textContent = text;
  return element;
}

function addShape(parent, tag, className = "") {
  const element = parent.appendChild(document.createElementNS("http://www.w3.org/2000/svg", tag));
  element.setAttribute("class", className);
  return element;
}

// setText leaves equal text alone, so that a selection in it survives.
function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

const count = (n) => Math.round(n).toLocaleString("en-US");
const counted = (n, noun) => `${count(n)} ${noun}${n === 1 ? "" : "s"}`;

function size(bytes) {
  const units = ["B", "KiB", "MiB", "GiB", "TiB"];
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), units.length - 1);
  return `${Number((bytes / 1024 ** power).toFixed(1))} ${units[power]}`;
}

const usage = (bytes, budget) => size(bytes) + (budget ? ` of ${size(budget)}` : "");

// Each line of a card gets the figures, and a function that says how fast one grows. A line without text is left out.
const sinkLines = [
  { name: "in", text: (f) => count(f.rowsIn) },
  { name: "per second", text: (_, rate) => count(rate("rowsIn")) },
];
const throughLines = [
  { name: "in → out", text: (f) => `${count(f.rowsIn)} → ${count(f.rowsOut)}` },
  { name: "per second", text: (_, rate) => `${count(rate("rowsIn"))} → ${count(rate("rowsOut"))}` },
];
const commonLines = [
  { name: "state", text: (f) => f.stateBytes > 0 && `${counted(f.stateRows, "row")}, ${size(f.stateBytes)}` },
  { name: "watermark", text: (f) => [f.watermark, f.idle && "idle"].filter(Boolean).join(", ") },
  { name: "late", warn: true, text: (f) => f.late > 0 && counted(f.late, "row") },
  { name: "left out", warn: true, text: (f) => f.dropped > 0 && counted(f.dropped, "row") },
  { name: "blocked", warn: true, text: (f, rate) => f.blocked >= 0.05 && `${f.blocked.toFixed(1)} s, now ${count(Math.min(rate("blocked"), 1) * 100)}%` },
];

// Card shows one operator.
class Card {
  constructor(row, label, isSink) {
    this.lines = [...(isSink ? sinkLines : throughLines), ...commonLines];
    this.element = add(row, "article");
    const title = add(this.element, "div", "title");
    add(title, "h3", "", label.name).title = label.name;
    if (label.parallelism > 1) add(title, "span", "kind", `×${label.parallelism}`).title = "parallel instances";
    add(title, "span", `mode ${label.encoding}`, label.encoding).title = `changelog mode ${label.kinds}`;
    const list = add(this.element, "dl");
    this.values = this.lines.map((line) => {
      const entry = add(list, "div", line.warn ? "warn" : "");
      add(entry, "dt", "", line.name);
      return add(entry, "dd");
    });
  }

  update(figures, seconds) {
    const before = this.figures ?? figures;
    const rate = (name) => Math.max(figures[name] - before[name], 0) / seconds;
    this.figures = figures;
    this.lines.forEach((line, i) => {
      const text = line.text(figures, rate) || "";
      setText(this.values[i], text);
      this.values[i].parentElement.hidden = !text;
    });
  }
}

// Panel shows one dataflow.
class Panel {
  constructor(shape) {
    this.shape = shape;
    this.element = document.createElement("section");
    const about = add(this.element, "div", "about");
    const title = add(about, "div", "title");
    add(title, "span", "kind", shape.kind);
    add(title, "h2", "", shape.name);
    this.state = add(title, "span", "state");
    add(about, "pre", "", shape.sql);
    this.notes = add(about, "div", "notes");

    const graph = add(add(this.element, "div", "scroller"), "div", "graph");
    const canvas = addShape(graph, "svg");
    this.cards = [];
    this.slots = [];
    for (const slots of shape.rows) {
      const row = add(graph, "div", "row");
      for (const slot of slots) {
        if (slot < shape.operators.length) this.cards[slot] = new Card(row, shape.operators[slot], slots === shape.rows.at(-1));
        this.slots[slot] = this.cards[slot]?.element ?? add(row, "div", "gap");
      }
    }
    this.edges = shape.edges.map((route) => {
      const group = addShape(canvas, "g", shape.operators[route[0]].encoding);
      return { route, from: route[0], to: route.at(-1), group, line: addShape(group, "path", "line"), head: addShape(group, "path") };
    });
  }

  update(flow, seconds) {
    const bytes = flow.operators.reduce((sum, figures) => sum + figures.stateBytes, 0);
    this.element.className = flow.state;
    setText(this.state, `${flow.state}, ${usage(bytes, this.shape.budget)}`);
    const notes = flow.notes ?? [];
    while (this.notes.children.length > notes.length) this.notes.lastChild.remove();
    notes.forEach((note, i) => setText(this.notes.children[i] ?? add(this.notes, "p"), note));
    this.cards.forEach((card, i) => {
      card.update(flow.operators[i], seconds);
      card.element.classList.toggle("holding", flow.operators.some((figures) => figures.heldBackBy === i));
    });
    for (const edge of this.edges) edge.group.classList.toggle("holding", flow.operators[edge.to].heldBackBy === edge.from);
  }

  // drawEdges follows the cards, which grow and shrink with their lines.
  drawEdges() {
    for (const edge of this.edges) {
      const [from, ...rest] = edge.route.map((slot) => this.slots[slot]);
      let x = across(from, edge, this.edges.filter((other) => other.from === edge.from));
      let y = from.offsetTop + from.offsetHeight;
      let path = `M${x} ${y}`;
      for (const slot of rest) {
        const last = slot === rest.at(-1);
        const toX = across(slot, edge, last ? this.edges.filter((other) => other.to === edge.to) : [edge]);
        const toY = slot.offsetTop - (last ? 7 : 0);
        const middle = (y + toY) / 2;
        [path, x, y] = [`${path}C${x} ${middle} ${toX} ${middle} ${toX} ${toY}`, toX, slot.offsetTop + (last ? -1 : slot.offsetHeight)];
        path += `V${y}`;
      }
      edge.line.setAttribute("d", path);
      edge.head.setAttribute("d", `M${x - 4} ${y - 6}l4 6l4 -6`);
    }
  }
}

// across spreads the edges that meet one side of a slot along it, and returns the place of one.
function across(slot, edge, edges) {
  return slot.offsetLeft + (slot.offsetWidth * (edges.indexOf(edge) + 1)) / (edges.length + 1);
}

let panels = new Map();
let shownAt = 0;

function show(report) {
  const now = performance.now();
  const flows = report.dataflows ?? [];
  const main = byId("dataflows");
  const old = panels;
  panels = new Map();
  for (const flow of flows) {
    const key = JSON.stringify(flow.shape);
    panels.set(key, old.get(key) ?? new Panel(flow.shape));
    panels.get(key).update(flow, (now - shownAt) / 1000);
  }
  shownAt = now;
  for (const [key, panel] of old) if (!panels.has(key)) panel.element.remove();
  [...panels.values()].forEach((panel, i) => {
    if (main.children[i] !== panel.element) main.insertBefore(panel.element, main.children[i] ?? null);
  });
  panels.forEach((panel) => panel.drawEdges());

  const tables = Object.entries(report.tables ?? {}).map(([name, bytes]) => `${name} (${size(bytes)})`);
  setText(byId("summary"), `${counted(flows.length, "dataflow")}, memory ${usage(report.memory, report.budget)}`);
  setText(byId("tables"), `Tables that keep rows: ${tables.join(", ")}`);
  byId("tables").hidden = tables.length === 0;
  byId("empty").hidden = flows.length > 0;
  byId("memory").hidden = !report.budget;
  byId("memory").value = report.budget ? report.memory / report.budget : 0;
}

async function refresh() {
  try {
    const response = await fetch(location.href, { headers: { Accept: "application/json" }, signal: AbortSignal.timeout(patience) });
    if (!response.ok) throw new Error(`status ${response.status}`);
    show(await response.json());
    document.body.className = "";
    setText(byId("connection"), "live");
  } catch (error) {
    document.body.className = "stale";
    setText(byId("connection"), `not live: ${error.message}`);
  }
}

async function follow() {
  if (!document.hidden) await refresh();
  setTimeout(follow, refreshEvery);
}

follow();
