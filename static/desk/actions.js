// What a customer can do besides writing: ask for a person, leave an address, confirm, rate.

import { chat, cursor } from "./log.js";
import { ON_THE_PAGE } from "./own-data.js";
import { PHRASES } from "./phrases.js";
import { identified } from "./visitor.js";

const refusal = document.getElementById("refusal");

// Resolves to the request once it is over. Not sent from the element concerned: an update may remove that first.
export async function postTo(address, values) {
  await identified;
  let request;
  const source = chat.appendChild(Object.assign(document.createElement("span"), { hidden: true }));
  source.addEventListener("htmx:afterRequest", ({ detail }) => (request = detail.xhr));
  await htmx.ajax("POST", address, { source, values: { ...cursor(), ...values }, swap: "none" }).catch(() => {});
  source.remove();
  const hasReason = request?.status >= 400 && request.getResponseHeader("Content-Type")?.startsWith("text/plain");
  return { status: request?.status ?? 0, reason: hasReason ? request.responseText : "" };
}

async function act(control, values) {
  if (control.ariaBusy === "true") return false;
  control.ariaBusy = "true";
  const { status, reason } = await postTo(chat.dataset.actAt, values);
  control.ariaBusy = "false";
  refusal.textContent = status === 200 ? "" : reason || PHRASES.notSent;
  return status === 200;
}

async function giveThumb(button) {
  const isOn = button.ariaPressed !== "true";
  const values = { action: "thumb", seq: button.closest(".message").dataset.seq, thumb: isOn ? button.dataset.thumb : "none" };
  if (!(await act(button, values))) return;
  for (const each of button.parentElement.children) each.ariaPressed = String(isOn && each === button);
}

chat.addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  if (button?.dataset.thumb) giveThumb(button);
  if (!button?.dataset.act || button.ariaDisabled === "true") return;
  const values = JSON.parse(button.dataset.act);
  if (values.action in ON_THE_PAGE) ON_THE_PAGE[values.action]();
  else act(button, values);
});

chat.addEventListener("submit", (event) => {
  const form = event.target;
  if (!form.dataset.action) return;
  event.preventDefault();
  act(form, { action: form.dataset.action, ...Object.fromEntries(new FormData(form)) });
});
