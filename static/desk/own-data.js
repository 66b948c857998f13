// What a customer can take away: a summary of the chat, and the notes that the desk keeps about them.

import { download, fill } from "./fetching.js";
import { chat } from "./log.js";
import { PHRASES } from "./phrases.js";

const dialog = document.getElementById("notes");
const list = document.getElementById("note-list");

export const ON_THE_PAGE = {
  download: () => download(dialog.dataset.summary, "summary.docx", document.getElementById("refusal")),
  notes() {
    list.textContent = PHRASES.loading;
    dialog.showModal();
    fill(list, dialog.dataset.list);
  },
};

chat.addEventListener("click", ({ target: { dataset } }) => {
  if ("erase" in dataset) fill(list, dialog.dataset.eraseAt, { method: "POST", body: new URLSearchParams({ note: dataset.erase }) });
  if ("downloadNotes" in dataset) download(`${dialog.dataset.list}?download`, "notes.json", list);
});
