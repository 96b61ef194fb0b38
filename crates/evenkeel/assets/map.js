// Choosing a node on the map, by pointer, keyboard or name. Every text is placed as text, never as markup.

/** @typedef {[name: string, standing: string, values: string[], reasons: string[]]} NodeDetails */
/** @typedef {{labels: string[], nodes: NodeDetails[]}} Details */
/** @typedef {{svg: SVGSVGElement, columns: number, nodes: number[]}} Rack */

/** @type {Details} */
let details = { labels: [], nodes: [] };
/** @type {Rack[]} */
let racks = [];
/** The node's place in `details`, which holds while the map is redrawn. */
let chosen = -1;

const cursor = document.createElementNS("http://www.w3.org/2000/svg", "rect");
cursor.id = "cursor";

/**
 * @param {string} tag
 * @param {(string | Node)[]} content
 */
function element(tag, ...content) {
  const made = document.createElement(tag);
  made.append(...content);
  return made;
}

/** @param {Rack} rack */
function rowsOf(rack) {
  return Math.ceil(rack.nodes.length / rack.columns);
}

/** @param {number} node */
function choose(node) {
  const rack = racks.find((it) => it.nodes.includes(node));
  if (!rack) return;
  chosen = node;
  const place = rack.nodes.indexOf(node);
  const [width, height] = [100 / rack.columns, 100 / rowsOf(rack)];
  const box = { x: (place % rack.columns) * width, y: Math.floor(place / rack.columns) * height, width, height };
  for (const [name, percent] of Object.entries(box)) cursor.setAttribute(name, `${percent}%`);
  rack.svg.append(cursor);

  const [name, standing, values, reasons] = details.nodes[node];
  const facts = values.flatMap((value, at) => (value ? [element("dt", details.labels[at]), element("dd", value)] : []));
  const why = reasons.map((reason) => element("li", reason));
  show(element("h3", name), element("p", standing), element("dl", ...facts), element("ul", ...why));
}

/**
 * A screen reader reads the panel out at each change, so it is left alone if it says the same.
 * @param {HTMLElement[]} content
 */
function show(...content) {
  const panel = document.getElementById("node");
  if (panel?.textContent !== content.map((part) => part.textContent).join("")) panel?.replaceChildren(...content);
}

/** @param {number | undefined} node */
function goTo(node) {
  if (node === undefined) return;
  choose(node);
  cursor.scrollIntoView({ block: "nearest", inline: "nearest" });
}

function readMap() {
  const data = document.getElementById("details")?.textContent;
  if (!data) return;
  details = JSON.parse(data);
  racks = [...document.querySelectorAll("#map svg")]
    .filter((svg) => svg instanceof SVGSVGElement)
    .map((svg) => ({ svg, columns: Number(svg.dataset.columns), nodes: JSON.parse(`[${svg.dataset.nodes}]`) }));
  choose(chosen in details.nodes ? chosen : racks[0]?.nodes[0]);
}

/**
 * @param {string} key
 * @returns {number | undefined} The node that this key leads to.
 */
function neighbour(key) {
  const at = racks.findIndex((rack) => rack.nodes.includes(chosen));
  if (at < 0) return undefined;
  const { nodes, columns } = racks[at];
  const place = nodes.indexOf(chosen);
  const [before, after] = [racks[at - 1]?.nodes, racks[at + 1]?.nodes];
  /** @type {Record<string, number | undefined>} */
  const targets = {
    ArrowRight: nodes[place + 1] ?? after?.[0],
    ArrowLeft: nodes[place - 1] ?? before?.at(-1),
    ArrowDown: nodes[place + columns] ?? after?.[0],
    ArrowUp: nodes[place - columns] ?? before?.at(-1),
    PageDown: after?.[0],
    PageUp: before?.[0],
    Home: racks[0].nodes[0],
    End: racks.at(-1)?.nodes.at(-1),
  };
  return key in targets ? (targets[key] ?? chosen) : undefined;
}

/**
 * A whole name wins over a part of one.
 * @param {string} typed
 * @param {number} after Enter goes on to the next match.
 */
function find(typed, after) {
  const wanted = typed.trim().toLowerCase();
  if (!wanted) return;
  const places = ["Host", "Rack"].map((label) => details.labels.indexOf(label));
  const names = details.nodes.map(([name, , values]) => [name, ...places.map((at) => values[at])]);
  /** @param {(name: string) => boolean} fits */
  const matching = (fits) => names.flatMap((own, node) => (own.some((it) => fits(it.toLowerCase())) ? [node] : []));
  const whole = matching((name) => name === wanted);
  const found = whole.length ? whole : matching((name) => name.includes(wanted));
  if (found.length) goTo(found.find((node) => node > after) ?? found[0]);
  else show(element("p", `No node or rack matches ${typed}.`));
}

document.addEventListener("click", (event) => {
  const { target } = event;
  if (!(target instanceof Element)) return;
  const rack = racks.find(({ svg }) => svg.contains(target));
  if (rack) {
    const box = rack.svg.getBoundingClientRect();
    const column = Math.floor(((event.clientX - box.left) / box.width) * rack.columns);
    const row = Math.floor(((event.clientY - box.top) / box.height) * rowsOf(rack));
    choose(rack.nodes[row * rack.columns + column]);
  } else if (target instanceof HTMLElement && target.dataset.node) {
    document.getElementById("map")?.focus();
    goTo(Number(target.dataset.node));
  }
});

document.addEventListener("keydown", (event) => {
  const { target, key } = event;
  if (!(target instanceof HTMLElement) || event.altKey || event.ctrlKey || event.metaKey) return;
  const next = target.id === "map" ? neighbour(key) : undefined;
  if (next !== undefined) {
    event.preventDefault();
    goTo(next);
  } else if (target instanceof HTMLInputElement && target.id === "find" && key === "Enter") {
    find(target.value, chosen);
  }
});

document.addEventListener("input", ({ target }) => {
  if (target instanceof HTMLInputElement && target.id === "find") find(target.value, -1);
});

document.addEventListener("redrawn", readMap);
readMap();
