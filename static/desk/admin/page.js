// What all admin pages share: failed requests, confirmations, copying, and dates that are half typed.

import { localiseTimes } from "../cards.js";

const requestError = document.getElementById("request-error");

function tell(text, { elt }) {
  if ("quiet" in elt.dataset) return;
  requestError.textContent = text;
  requestError.hidden = !text;
}

for (const name of ["htmx:sendError", "htmx:timeout"]) {
  document.addEventListener(name, ({ detail }) => tell("The desk did not answer. Nothing that you typed is lost: try again.", detail));
}

document.addEventListener("htmx:beforeSwap", ({ detail }) => {
  const { xhr, requestConfig } = detail;
  if (new URL(xhr.responseURL).pathname.endsWith("/login/")) {
    detail.shouldSwap = false;
    detail.isError = true;
    tell("You have been signed out. Reload the page to sign in.", requestConfig);
  } else if (xhr.status < 400) {
    tell("", requestConfig);
  } else {
    const isPlain = xhr.getResponseHeader("Content-Type")?.startsWith("text/plain");
    tell(isPlain ? xhr.responseText : `That did not work (error ${xhr.status}). Reload the page and try again.`, requestConfig);
  }
});

document.addEventListener("htmx:afterSwap", () => localiseTimes(document));

async function copy(button) {
  const source = document.getElementById(button.dataset.copies);
  getSelection().selectAllChildren(source);
  try {
    await navigator.clipboard.writeText(source.textContent);
    button.nextElementSibling.textContent = "Copied.";
  } catch {
    // Browsers keep the clipboard from pages on plain HTTP.
    button.nextElementSibling.textContent = "It is selected. Copy it with your keyboard.";
  }
}

document.addEventListener("click", (event) => {
  const button = event.target.closest("button");
  if (button?.dataset.copies) copy(button);
  if (button?.dataset.confirm && !confirm(button.dataset.confirm)) {
    event.preventDefault();
    event.stopPropagation();
  }
}, true);

// Django's forms skip the browser's checks, and a browser sends such a date as empty.
document.addEventListener("submit", (event) => {
  const unfinished = [...event.target.querySelectorAll(".moment input")].find((input) => input.validity.badInput);
  if (unfinished && !unfinished.reportValidity()) event.preventDefault();
});

// Django gives the fields in a table of rows no labels.
for (const field of document.querySelectorAll(".tabular td :is(input, select, textarea)")) {
  const heading = field.closest("table").tHead.rows[0].cells[field.closest("td").cellIndex];
  field.setAttribute("aria-label", heading?.textContent.trim() ?? "");
}

document.getElementById("searchbar")?.setAttribute("placeholder", "Search");
