// Fetches parts of a page again, and puts them in without disturbing someone who is reading or typing.

import { localiseTimes } from "../cards.js";

const SAY_RECONNECTING_AFTER = 4000; // ms
let failingSince;

export async function read(address, options) {
  const response = await fetch(address, options).catch(() => undefined);
  // Signed out, or the conversation is gone: the page itself will say which.
  if (response?.redirected || [403, 404].includes(response?.status)) location.reload();
  failingSince = response?.ok ? undefined : (failingSince ?? Date.now());
  document.getElementById("connection").hidden = !(Date.now() - failingSince > SAY_RECONNECTING_AFTER);
  return response?.ok && !response.redirected ? response.text() : undefined;
}

export async function readParts(address) {
  const html = await read(address);
  if (html === undefined) return undefined;
  const parts = new DOMParser().parseFromString(html, "text/html");
  localiseTimes(parts);
  return parts;
}

// Runs at once, and once more after a rest if it was asked again meanwhile. A busy desk asks many times a second.
export function paced(work, rest) {
  let isRunning = false;
  let isWanted = false;
  return async () => {
    isWanted = true;
    if (isRunning) return;
    isRunning = true;
    while (isWanted) {
      isWanted = false;
      await work().catch(console.error);
      await new Promise((resolve) => setTimeout(resolve, rest));
    }
    isRunning = false;
  };
}

function essence(part) {
  return part.innerHTML.replace(/(name="csrfmiddlewaretoken") value="\w*"| open=""| aria-current="true"/g, "$1");
}

export function swapLiveParts(parts) {
  for (const fresh of parts.querySelectorAll("[data-live]")) {
    const shown = document.getElementById(fresh.id);
    const isBeingEdited = [...(shown?.querySelectorAll("input.field, textarea") ?? [])].some((box) => box.value !== box.defaultValue);
    if (!shown || isBeingEdited || essence(shown) === essence(fresh)) continue;
    const focused = shown.contains(document.activeElement) && document.activeElement.id;
    shown.replaceWith(fresh);
    if (focused) document.getElementById(focused)?.focus({ preventScroll: true });
  }
}

// Resolves to why it was refused, or to "".
export async function post(address, body) {
  const response = await fetch(address, { method: "POST", body, headers: { "X-Requested-With": "fetch" } }).catch(() => undefined);
  if (response?.status === 204) return "";
  if (response?.headers.get("Content-Type")?.startsWith("text/plain")) return response.text();
  if (response?.redirected || response?.status === 403) return "Not sent: you are signed out, or may not do this. Reload the page.";
  return "Not sent. Check your connection and try again.";
}
