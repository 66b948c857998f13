// What a tab keeps across a reload. Browsers may refuse storage, and the pages must work all the same.

const kept = new Map();
let prefix = "factdesk.";

// In the widget, one tab may serve one customer after another.
export function useScope(scope) {
  prefix = `factdesk.${scope}.`;
}

export function load(name, otherwise, storage = "sessionStorage") {
  try {
    return JSON.parse(window[storage].getItem(prefix + name)) ?? kept.get(name) ?? otherwise;
  } catch {
    return kept.get(name) ?? otherwise;
  }
}

export function save(name, value, storage = "sessionStorage") {
  kept.set(name, value);
  try {
    window[storage].setItem(prefix + name, JSON.stringify(value));
  } catch {
    // It is then only lost on a reload.
  }
}
