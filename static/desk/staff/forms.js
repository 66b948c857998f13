// Forms marked data-quietly are posted without leaving the page, so a refusal loses nothing that was typed.

import { post } from "./refresh.js";

export function postQuietly(afterwards) {
  document.addEventListener("submit", async (event) => {
    const { target: form, submitter } = event;
    if (!form.matches("[data-quietly]")) return;
    event.preventDefault();
    const address = submitter?.getAttribute("formaction") ?? form.getAttribute("action");
    const reason = await post(address, new FormData(form, submitter));
    const shownIn = form.querySelector(".error") ?? document.getElementById("refusal");
    shownIn.textContent = reason;
    if (!reason) form.reset();
    afterwards(reason);
  });
}
