// The list of conversations: kept current, with the open one marked.

import { load, save } from "../storage.js";

const AGES = [[86400, "d"], [3600, "h"], [60, "min"]];
const [list, scroller, updates] = ["list", "list-scroller", "list-updates"].map((id) => document.getElementById(id));

function markRows() {
  const rows = [...list.querySelectorAll(".rows a")];
  const place = rows.findIndex((row) => row.pathname === location.pathname);
  for (const row of rows) delete row.dataset.key;
  rows[place]?.setAttribute("aria-current", "true");
  rows[place + 1]?.setAttribute("data-key", "j");
  rows[place - 1]?.setAttribute("data-key", "k");
}

function showAges() {
  for (const age of list.querySelectorAll("[data-since]")) {
    const seconds = (Date.now() - Date.parse(age.dataset.since)) / 1000;
    const [unit, name] = AGES.find(([length]) => seconds >= length) ?? [];
    age.textContent = unit ? `${Math.floor(seconds / unit)} ${name}` : "<1 min";
  }
}

updates.addEventListener("htmx:beforeRequest", (event) => document.hidden && event.preventDefault());
updates.addEventListener("htmx:afterRequest", markRows);
setInterval(showAges, 10000);
markRows();
scroller.scrollTop = load(`list${location.search}`, 0);
list.querySelector('.rows [aria-current]')?.scrollIntoView({ block: "nearest" });
addEventListener("pagehide", () => save(`list${location.search}`, scroller.scrollTop));
document.querySelector(".back")?.setAttribute("href", `/staff/${location.search}`);
