// Requests of the customer's page that bring no messages. None is a plain link, as the widget must send its token.
import { PHRASES } from "./phrases.js";
import { identified, requestHeaders } from "./visitor.js";

// Resolves to the response, or to nothing once the problem is shown.
export async function ask(address, options, problemShownIn) {
  await identified;
  const response = await fetch(address, { headers: requestHeaders(), ...options }).catch(() => undefined);
  if (response?.ok) return response;
  const hasReason = response?.headers.get("Content-Type")?.startsWith("text/plain");
  if (problemShownIn) problemShownIn.textContent = hasReason ? await response.text() : PHRASES.notLoaded;
  return undefined;
}

export async function localCopy(address, problemShownIn) {
  const content = await (await ask(address, {}, problemShownIn))?.blob().catch(() => undefined);
  return content && URL.createObjectURL(content);
}

export async function download(address, name, problemShownIn) {
  const href = await localCopy(address, problemShownIn);
  if (href) Object.assign(document.createElement("a"), { href, download: name }).click();
}

export async function fill(element, address, options) {
  const response = await ask(address, options, element);
  if (response) element.innerHTML = await response.text();
}
