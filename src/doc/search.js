// The search box. NAMES, which stands before this, has a row for each name: see Row. Its text is never read as HTML.
"use strict";

/** @typedef {[name: string, module: string, address: string, code: string, summary: string, isStandard: boolean]} Row */

const MOST_RESULTS = 100;
const box = document.createElement("input");
const page = document.querySelector("main");
const results = document.createElement("main");

// Lower is better. Every word must stand somewhere, and a name counts for more than a type or a comment.
function rank([name, module, , code, summary, isStandard], words) {
  const own = name.toLowerCase();
  const full = `${module.toLowerCase()}.${own}`;
  const rest = `${code} ${summary}`.toLowerCase();
  let sum = isStandard ? 0.5 : 0;
  for (const word of words) {
    const tests = [own === word || full === word, own.startsWith(word), full.includes(word), rest.includes(word)];
    if (!tests.includes(true)) return Infinity;
    sum += tests.indexOf(true);
  }
  return sum;
}

function add(parent, tag, text, className = "") {
  return parent.appendChild(Object.assign(document.createElement(tag), { textContent: text, className }));
}

function show() {
  const words = box.value.toLowerCase().split(/\s+/).filter(Boolean);
  page.hidden = words.length > 0;
  results.hidden = !page.hidden;
  results.replaceChildren();
  if (results.hidden) return;
  const found = NAMES.map((row) => ({ row, rank: rank(row, words) })).filter((each) => each.rank < Infinity);
  found.sort((one, other) => one.rank - other.rank);
  const count = found.length > MOST_RESULTS ? `The first ${MOST_RESULTS} of ${found.length}` : found.length || "No";
  add(results, "h1", `${count} ${found.length === 1 ? "name" : "names"}`).role = "status";
  for (const { row } of found.slice(0, MOST_RESULTS)) {
    const [name, module, address, code, summary] = row;
    const entry = add(results, "section", "");
    add(entry, "a", `${module}.${name}`, "result").href = address;
    add(entry, "pre", code, "code");
    const sentence = add(entry, "p", "");
    summary.split("`").forEach((part, i) => add(sentence, i % 2 ? "code" : "span", part));
  }
  window.scrollTo(0, 0);
}

function clear() {
  box.value = "";
  show();
}

Object.assign(box, { type: "search", placeholder: "Search (press /)", ariaLabel: "Search" });
box.value = new URLSearchParams(location.search).get("q") ?? "";
box.addEventListener("input", show);
box.addEventListener("keydown", (event) => {
  if (event.key === "Enter") results.querySelector("a")?.click();
  if (event.key === "Escape") clear();
});
document.addEventListener("keydown", (event) => {
  if (event.key !== "/" || event.target === box) return;
  event.preventDefault();
  box.focus();
});
// A link may lead into this very page, which must then be seen.
document.addEventListener("click", (event) => {
  if (results.hidden || !event.target.closest("a") || event.ctrlKey || event.metaKey) return;
  const address = event.target.closest("a").href;
  event.preventDefault();
  clear();
  location.href = address;
});
document.querySelector("nav .home").after(box);
page.after(results);
show();
