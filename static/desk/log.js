// The transcript on the page. Updates come by socket, by polling and in answer to a send: in any order, and twice.

import { localiseTimes } from "./cards.js";
import { PHRASES } from "./phrases.js";
import { requestHeaders } from "./visitor.js";

const NEAR_BOTTOM = 80; // px
const TYPING_FOR = 4000; // ms
const RECHECK_EVERY = 3000; // ms

export const chat = document.getElementById("chat");
const log = document.getElementById("log");
const scroller = document.getElementById("scroller");
const newMessages = document.getElementById("new-messages");
let isFollowing = true;
let typingUntil = 0;

export function cursor() {
  return { conversation: chat.dataset.conversation, after: Number(log.lastElementChild?.dataset.seq ?? 0) };
}

export function seqsOf(roles) {
  return [...log.querySelectorAll(roles)].map((message) => Number(message.dataset.seq));
}

export function hasStored(clientId) {
  return [...log.children].some((message) => message.dataset.clientId === clientId);
}

export function scrollToEnd() {
  scroller.scrollTop = scroller.scrollHeight;
  isFollowing = true;
  newMessages.hidden = true;
}

export function takeUpdates() {
  const wasNearBottom = isFollowing && distanceFromEnd() < NEAR_BOTTOM;
  let newest;
  for (const update of [...document.getElementById("incoming").children]) {
    newest = apply(update) ?? newest;
    update.remove();
  }
  chat.dispatchEvent(new Event("updated"));
  if (wasNearBottom) {
    scrollToEnd();
    // A reply taller than the window is read from its top.
    if (newest?.offsetHeight > scroller.clientHeight) scroller.scrollTop = newest.offsetTop - NEAR_BOTTOM / 4;
  } else if (newest) {
    newMessages.hidden = false;
  }
  if (newest?.matches(".assistant")) recheckCards();
}

function apply(update) {
  if ("typing" in update.dataset) {
    typingUntil = Date.now() + TYPING_FOR;
    setTimeout(() => show(chat.dataset.stage, chat.dataset.state), TYPING_FOR + 50);
    return show(chat.dataset.stage, chat.dataset.state);
  }
  const { conversation = chat.dataset.conversation, seen, others, stage, state, cursor: upTo } = update.dataset;
  if (conversation !== chat.dataset.conversation) {
    // Only an answer to what the page shows now may replace it. A slow one would bring an earlier conversation back.
    if (seen !== chat.dataset.conversation) return void chat.dispatchEvent(new Event("unsure"));
    if (seen) chat.dispatchEvent(new Event("left"));
    Object.assign(chat.dataset, { conversation, others: "", stage: "" }); // With no conversation, it was erased.
    log.replaceChildren();
  }
  if (others) chat.dataset.others = others;
  if (Number(upTo) < cursor().after) return undefined;
  const fresh = [...update.children].filter((message) => Number(message.dataset.seq) > cursor().after);
  fresh.forEach(localiseTimes);
  log.append(...fresh);
  chat.dataset.openTasks = update.dataset.openTasks ?? chat.dataset.openTasks;
  showOpenTasks();
  if (fresh.some((message) => message.matches(".staff"))) typingUntil = 0;
  // Only a different form replaces the one that the customer may be filling in.
  const [shown, panel] = [document.querySelector("#scroller > #panel"), update.querySelector("[data-panel]")];
  if (panel && panel.dataset.panel !== shown.dataset.panel) shown.replaceWith(panel);
  // An update only knows that a reply is pending; it must not turn "Writing" back into "Reading" or "Busy".
  const knowsLess = upTo !== undefined && stage && !["", "reading"].includes(chat.dataset.stage);
  show(knowsLess ? chat.dataset.stage : stage, state ?? chat.dataset.state);
  return fresh.at(-1);
}

function show(stage, state) {
  // A turn's last hint may come after the take-over that ended it.
  Object.assign(chat.dataset, { stage: ["staff", "closed"].includes(state) ? "" : stage, state });
  const status = PHRASES[chat.dataset.stage] ?? (Date.now() < typingUntil ? PHRASES.typing : "");
  document.getElementById("status").textContent = status;
  document.getElementById("person").ariaDisabled = String(["waiting", "staff"].includes(state));
  document.getElementById("presence").textContent = PHRASES[state] ?? PHRASES.assistant;
}

// Each open task shows its latest buttons, however many messages have followed.
function showOpenTasks() {
  const open = new Set(chat.dataset.openTasks.split(" "));
  for (const buttons of [...log.querySelectorAll("[data-task]")].reverse()) buttons.hidden = !open.delete(buttons.dataset.task);
}

function distanceFromEnd() {
  return scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight;
}

let lastRecheck = Date.now();
let recheckTimer;

async function recheckCards() {
  if (!log.querySelector(".card")) return;
  lastRecheck = Date.now();
  const { conversation } = cursor();
  const response = await fetch(chat.dataset.changes, { headers: requestHeaders() }).catch(() => undefined);
  if (!response?.ok) return;
  const notes = new DOMParser().parseFromString(await response.text(), "text/html").querySelectorAll("[data-for]");
  const wasAtEnd = distanceFromEnd() < 2;
  for (const note of conversation === cursor().conversation ? notes : []) {
    const shown = document.getElementById(note.dataset.for);
    if (shown && shown.textContent !== note.textContent) shown.textContent = note.textContent;
  }
  if (wasAtEnd) scrollToEnd();
}

function recheckSoon() {
  clearTimeout(recheckTimer);
  recheckTimer = setTimeout(recheckCards, Math.max(0, lastRecheck + RECHECK_EVERY - Date.now()));
}

scroller.addEventListener("scroll", () => {
  isFollowing = distanceFromEnd() < NEAR_BOTTOM;
  if (isFollowing) newMessages.hidden = true;
  else recheckSoon();
});
window.addEventListener("focus", recheckSoon);
// The widget's frame has no size while it is closed.
window.addEventListener("resize", () => isFollowing && scrollToEnd());
newMessages.addEventListener("click", scrollToEnd);
show(chat.dataset.stage, chat.dataset.state);
showOpenTasks();
scrollToEnd();
