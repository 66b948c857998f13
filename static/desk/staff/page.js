// What every staff page has: the alert when a customer is waiting, shortcuts and menus.

import { load, save } from "../storage.js";
import { paced, read } from "./refresh.js";
import { hints } from "./socket.js";

const TOAST_FOR = 12000; // ms
const title = document.title;
const toast = document.getElementById("toast");
const [usesShortcuts, notifies] = ["uses-shortcuts", "notifies"].map((id) => document.getElementById(id));
let newestKnown;
let toastTimer;

function raiseAlert({ name, url }) {
  const text = `${name} is waiting for a person`;
  toast.replaceChildren(Object.assign(document.createElement("a"), { href: url, textContent: text }));
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => toast.replaceChildren(), TOAST_FOR);
  if (notifies.checked && !document.hasFocus() && window.Notification?.permission === "granted") {
    new Notification(text, { tag: url }).onclick = () => window.focus();
  }
}

async function takePulse() {
  const answer = await read(document.querySelector("[data-pulse]").dataset.pulse);
  if (!answer) return;
  const { waiting, unread, newest, tasks } = JSON.parse(answer);
  document.getElementById("needs-you").textContent = waiting + unread || "";
  document.getElementById("open-tasks").textContent = tasks || "";
  document.title = waiting + unread ? `(${waiting + unread}) ${title}` : title;
  const since = newest ? Date.parse(newest.since) : 0;
  if (since > newestKnown && newest.url !== location.pathname) raiseAlert(newest);
  if (!newest) toast.replaceChildren();
  newestKnown = Math.max(since, newestKnown ?? 0);
}

const pulse = paced(takePulse, 1000);
hints.addEventListener("changed", pulse);
pulse();

document.addEventListener("keydown", (event) => {
  const isTyping = event.target.matches("input, textarea, select");
  if (event.key === "Escape") {
    if (isTyping) event.target.blur();
    for (const menu of document.querySelectorAll(".menu[open]")) menu.open = false;
  }
  const isBusy = isTyping || event.ctrlKey || event.metaKey || event.altKey || document.querySelector("dialog[open]");
  const control = !isBusy && usesShortcuts.checked && document.querySelector(`[data-key="${CSS.escape(event.key)}"]`);
  if (!control) return;
  event.preventDefault();
  if (control.matches("input")) control.focus();
  else control.click();
});

document.addEventListener("click", ({ target }) => {
  document.getElementById(target.dataset.opens)?.showModal();
  document.getElementById(target.dataset.reveals)?.classList.toggle("is-revealed");
  for (const menu of document.querySelectorAll(".menu[open]")) menu.open = menu.contains(target);
});

for (const [box, otherwise] of [[usesShortcuts, true], [notifies, false]]) {
  box.checked = load(box.id, otherwise, "localStorage");
  box.addEventListener("change", () => save(box.id, box.checked, "localStorage"));
}
notifies.addEventListener("change", () => notifies.checked && window.Notification?.requestPermission());
