// Rules for every htmx request of the staff pages: how a failure is shown, and what a swap must leave alone.

import { localiseTimes } from "../cards.js";
import { announceChange } from "./events.js";

const SAY_RECONNECTING_AFTER = 4000; // ms
const responses = new WeakMap(); // What was last swapped into each target.
let failingSince;
let pressed;
let hasMissedSwap = false;

function errorOf(xhr) {
  if (xhr.status === 204) return "";
  if (xhr.getResponseHeader("Content-Type")?.startsWith("text/plain")) return xhr.responseText;
  if (xhr.status === 403) return "Not sent: you are signed out, or may not do this. Reload the page.";
  return "Not sent. Check your connection and try again.";
}

// A refused form keeps what was typed. An accepted one fires "saved".
function afterSubmit(form, xhr) {
  const error = errorOf(xhr);
  (form.querySelector(".error") ?? document.getElementById("refusal")).textContent = error;
  if (error) return;
  if (!form.matches("[data-clears-itself]")) form.reset();
  htmx.trigger(document.body, "saved", { form });
}

function afterRefresh(xhr) {
  // Signed out, or the conversation is gone: the page itself will say which.
  if ([403, 404].includes(xhr.status)) location.reload();
  failingSince = xhr.status === 200 ? undefined : (failingSince ?? Date.now());
  document.getElementById("connection").hidden = !(Date.now() - failingSince > SAY_RECONNECTING_AFTER);
}

function markup(part) {
  return part.innerHTML.replace(/(name="csrfmiddlewaretoken") value="\w*"| open=""| aria-current="true"/g, "$1");
}

// A form is sent once at a time. htmx would queue a second click, and might then send it without its button's name.
document.addEventListener("htmx:confirm", (event) => {
  if (event.target.matches("form.htmx-request")) event.preventDefault();
});

document.addEventListener("htmx:afterRequest", ({ detail: { requestConfig, xhr } }) =>
  requestConfig.elt.matches("form") ? afterSubmit(requestConfig.elt, xhr) : afterRefresh(xhr),
);

// A part stays if it is the same, is being typed in, or is being clicked. Swapping it would lose the text or the click.
document.addEventListener("htmx:oobBeforeSwap", ({ detail }) => {
  const { target: shown, fragment } = detail;
  localiseTimes(fragment);
  if (!(fragment instanceof DocumentFragment)) return; // It is appended, and replaces nothing.
  const isEdited = [...shown.querySelectorAll("input.field, textarea")].some((box) => box.value !== box.defaultValue);
  hasMissedSwap ||= shown.contains(pressed);
  detail.shouldSwap = !isEdited && !shown.contains(pressed) && markup(shown) !== markup(fragment.firstChild);
});

// The same content again would take the focus, and a screen reader would read it out again.
document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  detail.shouldSwap &&= !detail.target.hasChildNodes() || responses.get(detail.target) !== detail.serverResponse;
  if (detail.shouldSwap) responses.set(detail.target, detail.serverResponse);
});

addEventListener("pointerdown", ({ target }) => (pressed = target));
for (const end of ["pointerup", "pointercancel", "contextmenu"]) {
  addEventListener(end, () => {
    if (hasMissedSwap) announceChange();
    [pressed, hasMissedSwap] = [undefined, false];
  });
}
