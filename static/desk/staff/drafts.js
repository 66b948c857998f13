// Keeps what is typed into the learning page's forms across a reload.
import { load, save } from "../storage.js";

const FIELDS = ".suggestion :is(input.field, textarea)";

function nameOf(field) {
  const section = field.closest(".suggestion");
  return `draft.${section.id}.${[...section.querySelectorAll("form")].indexOf(field.form)}.${field.name}`;
}

function restore() {
  for (const field of document.querySelectorAll(FIELDS)) {
    const draft = load(nameOf(field), null);
    if (draft === null || field.value !== field.defaultValue) continue;
    field.value = draft;
    field.closest("details")?.setAttribute("open", "");
  }
}

document.addEventListener("input", ({ target }) => target.matches(FIELDS) && save(nameOf(target), target.value));
document.body.addEventListener("saved", ({ detail }) => {
  for (const field of detail.form.closest(".suggestion")?.querySelectorAll(FIELDS) ?? []) save(nameOf(field), null);
});
restore();
