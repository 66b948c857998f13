// The customer's page and its composer.

import { isSendKey } from "./composing.js";
import { connect, poll, sayTyping } from "./connection.js";
import { chat, cursor, seqsOf } from "./log.js";
import { resendUnconfirmed, send } from "./outbox.js";
import { PHRASES, withNumbers } from "./phrases.js";
import { load, save } from "./storage.js";
import { identified, tellHost, visitor } from "./visitor.js";

const composer = document.getElementById("composer");
const input = document.getElementById("text");
const refusal = document.getElementById("refusal");

function setDraft(text) {
  input.value = text;
  save("draft", text);
}

composer.addEventListener("submit", (event) => {
  event.preventDefault();
  const text = input.value.trim();
  const [length, limit] = [[...text].length, Number(composer.dataset.limit)];
  refusal.textContent = !length ? PHRASES.empty : length > limit ? withNumbers(PHRASES.tooLong, { length, limit }) : "";
  if (refusal.textContent) return;
  setDraft("");
  send(text);
  input.focus();
});

input.addEventListener("keydown", (event) => {
  if (!isSendKey(event)) return;
  event.preventDefault();
  composer.requestSubmit();
});

input.addEventListener("input", () => {
  refusal.textContent = "";
  save("draft", input.value);
  sayTyping();
});

chat.addEventListener("returned", ({ detail }) => {
  setDraft([detail.text, input.value].filter(Boolean).join("\n"));
  refusal.textContent = detail.reason;
  input.focus();
});

chat.addEventListener("click", ({ target }) => {
  if (target.dataset.say) send(target.dataset.say);
  if ((target.dataset.say || target.id === "start-over") && matchMedia("(pointer: fine)").matches) input.focus();
});

document.getElementById("minimise")?.addEventListener("click", () => tellHost({ close: true }));
document.addEventListener("keydown", ({ key }) => key === "Escape" && !document.querySelector("dialog[open]") && tellHost({ close: true }));
chat.addEventListener("updated", () => {
  // A browser that has not seen this conversation counts as unread only what staff wrote last.
  const lastExchange = seqsOf(".customer, .assistant").at(-1);
  tellHost({ conversation: cursor().conversation, replies: seqsOf(".assistant, .staff"), lastExchange });
});

input.disabled = false;
await identified;
input.value ||= load("draft", "");
if (visitor.token) await poll();
resendUnconfirmed();
connect();
