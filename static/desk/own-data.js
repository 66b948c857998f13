// What a customer can take away: a summary of the chat, and the notes that the desk keeps about them.

import { chat } from "./log.js";
import { PHRASES } from "./phrases.js";
import { requestHeaders } from "./visitor.js";

const dialog = document.getElementById("notes");
const list = document.getElementById("note-list");

async function ask(address, options, problemShownIn) {
  const response = await fetch(address, { headers: requestHeaders(), ...options }).catch(() => undefined);
  if (response?.ok) return response;
  const hasReason = response?.headers.get("Content-Type")?.startsWith("text/plain");
  problemShownIn.textContent = hasReason ? await response.text() : PHRASES.notLoaded;
  return undefined;
}

// Not a plain link: in the widget the request needs a token.
async function download(address, name, problemShownIn) {
  const response = await ask(address, {}, problemShownIn);
  if (response) Object.assign(document.createElement("a"), { href: URL.createObjectURL(await response.blob()), download: name }).click();
}

async function fillList(address, options) {
  const response = await ask(address, options, list);
  if (response) list.innerHTML = await response.text();
}

export const ON_THE_PAGE = {
  download: () => download(dialog.dataset.summary, "summary.docx", document.getElementById("refusal")),
  notes() {
    list.textContent = PHRASES.loading;
    dialog.showModal();
    fillList(dialog.dataset.list);
  },
};

chat.addEventListener("click", ({ target: { dataset } }) => {
  if ("erase" in dataset) fillList(dialog.dataset.eraseAt, { method: "POST", body: new URLSearchParams({ note: dataset.erase }) });
  if ("downloadNotes" in dataset) download(`${dialog.dataset.list}?download`, "notes.json", list);
});
