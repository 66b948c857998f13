// Messages that the server has not yet confirmed. Each keeps its client id, so sending it again is harmless.
import { postTo } from "./actions.js";
import { newId } from "./composing.js";
import { chat, hasStored, scrollToEnd } from "./log.js";
import { load, save } from "./storage.js";
import { identified, visitor } from "./visitor.js";

const outbox = document.getElementById("outbox");
const unsent = new Map(); // By their element, in order: { text, clientId, files }.
let isPosting = false;
let posted = Promise.resolve();

export function send(text, files = []) {
  // One that was taken back may have been stored all the same. Unchanged, it is still that message.
  const earlier = load("returned", undefined);
  const isTheSame = earlier && earlier.text === text && idsOf(earlier.files).join() === idsOf(files).join();
  if (isTheSame) save("returned", null);
  add({ text, files, clientId: isTheSame ? earlier.clientId : newId() });
  postAll();
}

export function isSending() {
  return isPosting;
}

// Settles when no message is on its way.
export function allPosted() {
  return posted;
}

export function resendUnconfirmed() {
  for (const [text, clientId, files = []] of load("outbox", [])) if (!hasStored(clientId)) add({ text, clientId, files });
  postAll();
}

function add(message) {
  const element = outbox.appendChild(document.getElementById("unsent").content.firstElementChild.cloneNode(true));
  element.querySelector(".bubble").textContent = message.text;
  element.querySelector(".file-names").textContent = message.files.map((file) => file.name).join(", ");
  unsent.set(element, message);
  remember();
  scrollToEnd();
}

// One at a time, the oldest first. When one fails the rest wait with it, so that none overtakes another.
function postAll() {
  if (!isPosting) posted = postEach();
}

async function postEach() {
  isPosting = true;
  for (const element of unsent.keys()) element.classList.remove("failed");
  await identified; // The host page says which product is on screen.
  for (const [element, message] of unsent) if (!(await post(element, message))) break;
  for (const element of unsent.keys()) element.classList.add("failed");
  isPosting = false;
}

async function post(element, { text, clientId, files }) {
  const values = { client_id: clientId, text, attachments: idsOf(files), product: visitor.product };
  const { status, reason } = await postTo(chat.dataset.send, values);
  // What the desk could not take just now is worth sending again as it is.
  const isPassing = status === 429 || status >= 500;
  if (status === 200) drop(element);
  else if (reason && !isPassing) takeBack(element, reason);
  else if (reason) document.getElementById("refusal").textContent = reason;
  return !unsent.has(element);
}

function takeBack(element, reason) {
  const message = unsent.get(element);
  if (!message) return;
  drop(element);
  save("returned", message);
  chat.dispatchEvent(new CustomEvent("returned", { detail: { ...message, reason } }));
}

function drop(element) {
  element.remove();
  if (unsent.delete(element)) remember();
}

function dropConfirmed() {
  for (const [element, { clientId }] of unsent) if (hasStored(clientId)) drop(element);
  const returned = load("returned", undefined);
  if (!returned || !hasStored(returned.clientId)) return;
  save("returned", null);
  chat.dispatchEvent(new CustomEvent("arrived", { detail: returned }));
}

function remember() {
  save("outbox", [...unsent.values()].map(({ text, clientId, files }) => [text, clientId, files]));
}

function idsOf(files) {
  return files.map((file) => file.id);
}

chat.addEventListener("updated", dropConfirmed);
chat.addEventListener("reconnected", () => unsent.size && postAll());
// What failed in the old conversation goes back to the box; it is not sent into the new one.
chat.addEventListener("left", () => {
  for (const element of [...outbox.querySelectorAll(".failed")].reverse()) takeBack(element, "");
  save("returned", null); // Under its old id it would count as sent already.
});
outbox.addEventListener("click", ({ target }) => {
  if (target.matches("button")) document.getElementById("refusal").textContent = "";
  if (target.matches("[data-retry]")) postAll();
  if (target.matches("[data-edit]")) takeBack(target.closest(".message"), "");
});
