
// Names come from anybody's binary, so they reach the page only as text nodes and attributes.
"use strict";

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const baseName = (path) => path.slice(path.lastIndexOf("/") + 1);
const kernels = data.kernels.map(
  ([name, file, arch, registers, stack, shared, stored_bytes, unpacked_bytes, occupancy]) => ({
    name: data.names[name][0], shortName: data.names[name][1], file: data.files[file],
    arch, registers, stack, shared, stored_bytes, unpacked_bytes, occupancy,
  }));

function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

function sizeText(bytes) {
  if (bytes < 1024) return `${Math.round(bytes)} B`;
  const power = Math.floor(Math.log2(bytes) / 10);
  return `${(bytes / 1024 ** power).toFixed(1)} ${"KMGTPE"[power - 1]}iB`;
}

function showSummary() {
  document.title = byId("title").textContent = data.title;
  const parts = [`${data.format} of ${sizeText(data.size.wheel_bytes)}`,
    `${data.fatbins.toLocaleString("en")} fatbins`, `${data.names.length.toLocaleString("en")} kernels`];
  byId("summary").textContent = `${parts.join(", ")}. Images: ${data.images.join(" ") || "none"}.`;
  byId("problems").append(...data.problems.slice(0, 10).map((text) => element("li", {}, text)));
}

// The treemap. A node has a label, its bytes, and a function that gives its children.

function grouped(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    const key = keyOf(item);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(item);
  }
  return [...groups];
}

function kernelNodes(shares, measure) {
  const { file, arch } = shares[0];
  const own = measure === "unpacked_bytes" ? measure : "stored_bytes";
  const total = (field) => shares.reduce((sum, share) => sum + share[field], 0);
  const scale = total(measure) / total(own);
  const nodes = kernels.filter((each) => each.file === file && each.arch === arch).map(
    (each) => ({ label: each.shortName, title: each.name, bytes: each[own] * scale }));
  const rest = nodes.reduce((left, node) => left - node.bytes, total(measure));
  return nodes.length ? [...nodes, { label: "other functions and data", bytes: rest }] : [];
}

function shareNodes(shares, levels, measure) {
  if (!levels.length) return kernelNodes(shares, measure);
  const keyOf = (share) => (levels[0] === "file" ? share.file : share.arch ?? share.form);
  return grouped(shares, keyOf).map(([key, members]) => ({
    label: levels[0] === "file" ? baseName(key.name) : key,
    title: levels[0] === "file" ? key.name : key,
    isHost: members.every((share) => !share.arch),
    bytes: members.reduce((sum, share) => sum + share[measure], 0),
    children: () => shareNodes(members, levels.slice(1), measure),
  }));
}

// Lays the nodes out in rows whose tiles are as square as they can be (Bruls, Huizing and van Wijk).
function squarify(nodes, { x, y, width, height }) {
  const left = nodes.filter((node) => node.bytes > 0).sort((a, b) => b.bytes - a.bytes);
  const areaPerByte = (width * height) / left.reduce((sum, node) => sum + node.bytes, 0);
  const smallestArea = 40, firstSmall = left.findIndex((node) => node.bytes * areaPerByte < smallestArea);
  if (firstSmall >= 0 && firstSmall < left.length - 1) {
    const small = left.splice(firstSmall);
    const bytes = small.reduce((sum, node) => sum + node.bytes, 0);
    left.push({ label: `${small.length} smaller`, bytes, isHost: true, children: firstSmall ? () => small : null });
  }
  const tiles = [];
  while (left.length) {
    const side = Math.min(width, height), row = [];
    let area = 0, worst = Infinity;
    while (left.length) {
      const next = left[0].bytes * areaPerByte, largest = (row[0] ?? left[0]).bytes * areaPerByte;
      const squared = ((area + next) / side) ** 2, ratio = Math.max(largest / squared, squared / next, next / squared);
      if (row.length && ratio > worst) break;
      row.push(left.shift());
      area += next;
      worst = ratio;
    }
    const thickness = area / side, isColumn = width >= height;
    let along = 0;
    for (const node of row) {
      const length = (node.bytes * areaPerByte) / thickness;
      tiles.push(isColumn ? { node, x, y: y + along, width: thickness, height: length }
                          : { node, x: x + along, y, width: length, height: thickness });
      along += length;
    }
    if (isColumn) [x, width] = [x + thickness, width - thickness];
    else [y, height] = [y + thickness, height - thickness];
  }
  return tiles;
}

function tileElement({ node, x, y, width, height }, className, path) {
  const size = sizeText(node.bytes), isLegible = width > 30 && height > 16;
  const text = className === "outer" ? `${node.label}  ${size}` : `${node.label}\n${height > 34 ? size : ""}`;
  const tile = element("div", { className, title: `${node.title ?? node.label}: ${size}` }, isLegible ? text : "");
  Object.assign(tile.style, { left: `${x}px`, top: `${y}px`, width: `${width}px`, height: `${height}px` });
  if (node.children) {
    tile.classList.add("opens");
    tile.onclick = () => node.children().length && drawTreemap([...path, node]);
  }
  return tile;
}

function drawTreemap(path) {
  const map = byId("treemap"), headHeight = 19, tiles = [];
  const whole = { x: 0, y: 0, width: map.clientWidth, height: map.clientHeight };
  squarify(path.at(-1).children(), whole).forEach((outer, index) => {
    const tile = tileElement(outer, "outer", path);
    tile.style.background = outer.node.isHost ? "#c9ccd1" : `hsl(${(210 + index * 47) % 360} 55% 72%)`;
    tiles.push(tile);
    if (!outer.node.children || outer.width < 40 || outer.height < 2 * headHeight) return;
    const body = { x: outer.x + 3, y: outer.y + headHeight, width: outer.width - 6, height: outer.height - headHeight - 3 };
    for (const inner of squarify(outer.node.children(), body)) {
      tiles.push(tileElement(inner, "inner", [...path, outer.node]));
    }
  });
  map.replaceChildren(...tiles);
  byId("path").replaceChildren(...path.map((node, index) =>
    element("button", { type: "button", onclick: () => drawTreemap(path.slice(0, index + 1)) }, node.label)));
  window.onresize = () => drawTreemap(path);
}

function showTreemap() {
  const measures = { wheel_bytes: "bytes in the wheel", stored_bytes: "bytes as stored", unpacked_bytes: "bytes unpacked" };
  if (!data.has_wheel) delete measures.wheel_bytes;
  byId("measure").append(...Object.entries(measures).map(([value, text]) => element("option", { value }, text)));
  const shares = data.files.flatMap((file) => file.sizes.map((share) => ({ ...share, file })));
  const start = () => {
    const levels = byId("grouping").value === "arch" ? ["arch", "file"] : ["file", "arch"];
    const children = () => {
      const nodes = shareNodes(shares, levels, byId("measure").value);
      if (data.files.length > 1) return nodes;
      // With one file, its level would say nothing.
      const [only] = shareNodes(shares, ["file", "arch"], byId("measure").value);
      return only ? only.children() : [];
    };
    drawTreemap([{ label: "everything", children }]);
  };
  byId("grouping").hidden = data.files.length < 2;
  byId("measure").onchange = byId("grouping").onchange = start;
  start();
}

// The grid of GPUs against files.

function verdictCell(coverage) {
  if (!coverage) return element("td", {});
  const { native, jit, none } = coverage.fatbins;
  const isPartial = coverage.verdict === "none" && native + jit > 0;
  const className = isPartial ? (coverage.passes ? "excepted" : "partial") : coverage.verdict;
  const text = isPartial ? `${native + jit}/${native + jit + none}` : coverage.verdict;
  return element("td", { className, title: coverage.reason }, text);
}

function showGrid() {
  const names = Object.keys(data.devices), files = data.files.filter((file) => file.fatbins);
  const row = (label, title, devices) =>
    element("tr", {}, element("th", { title }, label), ...names.map((name) => verdictCell(devices[name])));
  const rows = files.map((file) => row(baseName(file.name), file.name, file.devices));
  if (files.length !== 1) rows.unshift(row("All of it", "", data.devices));
  const heads = names.map((name) => element("th", { title: data.devices[name].arch }, name));
  const body = element("tbody", {});
  for (const each of rows) body.append(each);
  byId("grid").append(element("thead", {}, element("tr", {}, element("th", {}), ...heads)), body);
}

// The table of kernels. Only the rows that are asked for are made.

function kernelColumns() {
  const number = (label, value, text = String) => ({ label, value, text: (each) => text(value(each)), className: "number" });
  const devices = new Set(kernels.flatMap((each) => Object.keys(each.occupancy)));
  const file = { label: "File", value: (each) => each.file.name, text: (each) => baseName(each.file.name), className: "file" };
  return [
    { label: "Kernel", value: (each) => each.name, text: (each) => each.shortName, className: "name" },
    ...(data.files.length > 1 ? [file] : []),
    { label: "Arch", value: (each) => each.arch, text: (each) => each.arch },
    number("Registers", (each) => each.registers),
    number("Stack", (each) => each.stack),
    number("Shared", (each) => each.shared),
    ...[...devices].map((name) => number(name, (each) => each.occupancy[name] ?? null, (percent) => `${percent}%`)),
    number("Stored", (each) => each.stored_bytes, sizeText),
    number("Unpacked", (each) => each.unpacked_bytes, sizeText),
  ];
}

function showKernels() {
  const columns = kernelColumns(), table = byId("kernels"), rowsAtOnce = 200;
  const collator = new Intl.Collator("en", { numeric: true });
  let matching = kernels;

  function addRows() {
    const shown = table.tBodies[0].rows.length;
    for (const kernel of matching.slice(shown, shown + rowsAtOnce)) {
      const cells = columns.map(({ value, text, className = "" }) => value(kernel) === null
        ? element("td", {}) : element("td", { className, title: value(kernel) }, text(kernel)));
      table.tBodies[0].append(element("tr", {}, ...cells));
    }
    byId("more").hidden = shown + rowsAtOnce >= matching.length;
  }

  function applyFilter() {
    const words = byId("filter").value.toLowerCase().split(/\s+/);
    matching = kernels.filter((each) => {
      each.searched ??= `${each.name} ${each.arch} ${each.file.name}`.toLowerCase();
      return words.every((word) => each.searched.includes(word));
    });
    byId("count").textContent = `${matching.length.toLocaleString("en")} rows, one for each kernel and arch`;
    table.tBodies[0].replaceChildren();
    addRows();
  }

  function sortBy(column, head) {
    const isNumber = column.className === "number";
    const order = head.ariaSort ?? (isNumber ? "ascending" : "descending");
    for (const each of table.tHead.rows[0].cells) each.ariaSort = null;
    head.ariaSort = order === "ascending" ? "descending" : "ascending";
    const sign = head.ariaSort === "ascending" ? 1 : -1, compare = isNumber ? (a, b) => a - b : collator.compare;
    kernels.sort((first, second) => {
      const a = column.value(first), b = column.value(second);
      return a === null || b === null ? (a === null) - (b === null) : sign * compare(a, b);
    });
    applyFilter();
  }

  const heads = columns.map((column) => {
    const head = element("th", { className: column.className === "number" ? "number" : "" });
    head.append(element("button", { type: "button", onclick: () => sortBy(column, head) }, column.label));
    return head;
  });
  table.tHead.append(element("tr", {}, ...heads));
  byId("filter").oninput = applyFilter;
  byId("more").onclick = addRows;
  sortBy(columns.at(-2), heads.at(-2));
}

showSummary();
showTreemap();
showGrid();
showKernels();
