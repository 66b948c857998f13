// Messages that the server has not yet confirmed. Each keeps its client id, so sending it again is harmless.

import { postTo } from "./actions.js";
import { newId } from "./composing.js";
import { chat, hasStored, scrollToEnd } from "./log.js";
import { load, save } from "./storage.js";
import { identified, visitor } from "./visitor.js";

const outbox = document.getElementById("outbox");
let queue = Promise.resolve(); // One at a time, to keep their order.

export function send(text, clientId = newId()) {
  const message = document.getElementById("unsent").content.firstElementChild.cloneNode(true);
  message.dataset.clientId = clientId;
  message.querySelector(".bubble").textContent = text;
  outbox.append(message);
  remember();
  scrollToEnd();
  post(message);
}

function post(message) {
  message.classList.remove("failed");
  queue = queue.then(async () => {
    await identified; // The host page says which product is on screen.
    if (!message.isConnected) return;
    const values = { client_id: message.dataset.clientId, text: textOf(message), product: visitor.product };
    const { status, reason } = await postTo(chat.dataset.send, values);
    // What the desk could not take just now is worth sending again as it is.
    const isPassing = status === 429 || status >= 500;
    if (reason && isPassing) document.getElementById("refusal").textContent = reason;
    if (reason && !isPassing) takeBack(message, reason);
    else message.classList.add("failed");
  });
}

function takeBack(message, reason) {
  message.remove();
  remember();
  chat.dispatchEvent(new CustomEvent("returned", { detail: { text: textOf(message), reason } }));
}

function dropConfirmed() {
  const confirmed = [...outbox.children].filter((message) => hasStored(message.dataset.clientId));
  for (const message of confirmed) message.remove();
  if (confirmed.length) remember();
}

function remember() {
  save("outbox", [...outbox.children].map((message) => [textOf(message), message.dataset.clientId]));
}

function textOf(message) {
  return message.querySelector(".bubble").textContent;
}

export function resendUnconfirmed() {
  for (const [text, clientId] of load("outbox", [])) if (!hasStored(clientId)) send(text, clientId);
}

chat.addEventListener("updated", dropConfirmed);
// What failed in the old conversation goes back to the box; it is not sent into the new one.
chat.addEventListener("left", () => outbox.querySelectorAll(".failed").forEach((message) => takeBack(message, "")));
outbox.addEventListener("click", ({ target }) => {
  if (target.matches("button")) document.getElementById("refusal").textContent = "";
  if (target.matches("[data-retry]")) post(target.closest(".message"));
  if (target.matches("[data-edit]")) takeBack(target.closest(".message"), "");
});
