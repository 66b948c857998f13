// The reply box: replies and private notes, things to insert, and a warning about figures as they are typed.

import { isSendKey, newId } from "../composing.js";
import { load, save } from "../storage.js";
import { paced, post, read } from "./refresh.js";
import { tell } from "./socket.js";

const SAY_TYPING_EVERY = 2500; // ms
const [thread, form, box, warnings, picker, choices] = ["thread", "reply", "text", "warnings", "picker", "choices"].map((id) =>
  document.getElementById(id),
);
const search = picker.querySelector("input");
const WORDING = {
  reply: { label: "Reply as yourself", submit: "Send", hint: box.placeholder },
  note: { label: "Private note", submit: "Add note", hint: "Only staff see this. It never reaches the customer or the model" },
};
// Each has its own draft, so that switching can never send a note to the customer.
let mode = "reply";
let clientId = newId();
let lastTyping = 0;
let isSending = false;

function draftName(of = mode) {
  return `${of}.${thread.dataset.id}`;
}

function switchTo(wanted) {
  mode = wanted;
  form.classList.toggle("is-note", mode === "note");
  for (const button of form.querySelectorAll("[data-mode]")) button.ariaPressed = String(button.dataset.mode === mode);
  document.getElementById("reply-label").textContent = WORDING[mode].label;
  document.getElementById("submit").textContent = WORDING[mode].submit;
  Object.assign(box, { placeholder: WORDING[mode].hint, value: load(draftName(), "") });
  checkFigures();
  box.focus();
}

const checkFigures = paced(async () => {
  const isWorthChecking = mode === "reply" && box.value.trim();
  const found = isWorthChecking ? await read(warnings.dataset.check, { method: "POST", body: new FormData(form) }) : "";
  if (found !== undefined && warnings.innerHTML !== found.trim()) warnings.innerHTML = found.trim();
}, 600);

async function findChoices() {
  const query = search.value;
  const found = await read(`${picker.dataset.source}?${new URLSearchParams({ q: query })}`);
  const isCurrent = found !== undefined && query === search.value && picker.open;
  if (isCurrent && choices.dataset.html !== found) choices.innerHTML = choices.dataset.html = found;
  return isCurrent;
}

const fillChoices = paced(findChoices, 150);

box.addEventListener("input", () => {
  clientId = newId();
  save(draftName(), box.value);
  checkFigures();
  if (mode !== "reply" || Date.now() - lastTyping < SAY_TYPING_EVERY) return;
  lastTyping = Date.now();
  tell({ typing: thread.dataset.id });
});

box.addEventListener("keydown", (event) => {
  if (!isSendKey(event)) return;
  event.preventDefault();
  form.requestSubmit();
});

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  if (isSending) return;
  const [sent, sentAs, body] = [box.value, mode, new FormData(form)];
  body.set("client_id", clientId);
  isSending = true;
  const reason = await post(mode === "note" ? form.dataset.note : form.action, body);
  isSending = false;
  document.getElementById("refusal").textContent = reason;
  if (reason) return;
  // Whatever was typed while it was on its way stays.
  const rest = mode === sentAs && box.value.startsWith(sent) ? box.value.slice(sent.length) : undefined;
  if (rest !== undefined) box.value = rest;
  save(draftName(sentAs), mode === sentAs ? box.value : "");
  clientId = newId();
  checkFigures();
  thread.dispatchEvent(new Event("sent"));
});

form.addEventListener("click", ({ target }) => {
  if (target.dataset.mode) switchTo(target.dataset.mode);
  if (!target.dataset.picks) return;
  picker.dataset.source = target.dataset.picks;
  search.value = "";
  choices.innerHTML = choices.dataset.html = "";
  picker.showModal();
  fillChoices();
});

search.addEventListener("input", fillChoices);
picker.addEventListener("keydown", (event) => {
  const stops = [search, ...choices.querySelectorAll("button")];
  const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  if (step) stops.at((stops.indexOf(event.target) + step) % stops.length).focus();
  else if (event.key === "Enter" && event.target === search) findChoices().then((ok) => ok && choices.querySelector("button")?.click());
  else return;
  event.preventDefault();
});

picker.addEventListener("click", ({ target }) => {
  const text = target.closest("[data-insert]")?.dataset.insert;
  if (text || target === picker) picker.close();
  if (!text) return;
  box.focus();
  box.setRangeText(text, box.selectionStart, box.selectionEnd, "end");
  box.dispatchEvent(new Event("input"));
});

// Never what the browser restores after Back: that may be a private note.
box.value = box.defaultValue || load(draftName(), "");
checkFigures();
