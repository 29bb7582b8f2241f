"use strict";
const all = (selector) => [...document.querySelectorAll(selector)];

// A comparison's filter lives in the address, so that it can be shared, from a file too.
function filterCases() {
  const only = location.hash.startsWith("#only=") ? location.hash.slice(6) : "";
  for (const row of all("[data-marks]")) row.hidden = only !== "" && !row.dataset.marks.split(" ").includes(only);
  for (const link of all('a[href^="#only="]')) link.ariaCurrent = link.hash === `#only=${only}` ? "true" : null;
}
addEventListener("hashchange", filterCases);
filterCases();

document.addEventListener("keydown", (event) => {
  if (event.target.matches("input:not([type=checkbox]), textarea, select") || event.metaKey || event.ctrlKey) return;
  const rows = all("a.case, summary.case, [data-live] td.wide a").filter((row) => row.offsetParent);
  const step = { j: 1, k: -1 }[event.key];
  const target = step ? rows[rows.indexOf(document.activeElement) + step] : event.key === "/" && all("[type=search]")[0];
  if (target) {
    event.preventDefault();
    target.focus();
  }
});

document.addEventListener("change", (event) => {
  if (event.target.matches("[data-all]")) for (const box of all("[name=session]")) box.checked = event.target.checked;
});

// A list refreshes itself, unless somebody is at work in it.
const live = document.querySelector("[data-live]");
const isInUse = () => document.hidden || live.matches(":focus-within, :hover") || live.querySelector(":checked");
async function refresh() {
  const response = isInUse() ? null : await fetch(location.href).catch(() => null);
  if (!response?.ok) return;
  const fresh = new DOMParser().parseFromString(await response.text(), "text/html").querySelector("[data-live]");
  if (fresh && !isInUse() && fresh.innerHTML !== live.innerHTML) live.replaceChildren(...fresh.childNodes);
}
if (live) setInterval(refresh, 3000);

// A note is pinned to the step or field that was last chosen, or to the characters selected in it.
const note = document.querySelector("[data-note]");
function pin(holder, start = "", end = "") {
  const place = { pointer: holder.dataset.pointer, start, end };
  for (const [name, value] of Object.entries(place)) note.elements[name].value = value;
  note.querySelector("output").value = holder.dataset.pointer + (end ? `, characters ${start} to ${end}` : "");
}
function pinChoice(event) {
  const holder = event.target.closest("[data-pointer]");
  if (!holder) return;
  const range = getSelection().isCollapsed ? null : getSelection().getRangeAt(0);
  if (!range || !("text" in holder.dataset) || !holder.contains(range.commonAncestorContainer)) return pin(holder);
  const before = range.cloneRange();
  before.selectNodeContents(holder);
  before.setEnd(range.startContainer, range.startOffset);
  const start = [...before.toString()].length;
  pin(holder, start, start + [...range.toString()].length);
}
if (note) for (const name of ["mouseup", "keyup"]) document.addEventListener(name, pinChoice);
