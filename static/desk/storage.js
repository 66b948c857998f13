// What a tab keeps across a reload. Browsers may refuse storage, and the pages must work all the same.

const kept = new Map();
let prefix = "factdesk.";

// Staff pages name the sign-in. What another one left in this tab is deleted: it may be a colleague's unsent reply.
const signIn = document.querySelector("meta[name=sign-in]")?.content;
const tabPrefix = () => (signIn === undefined ? prefix : `factdesk-staff.${signIn}.`);
if (signIn !== undefined) forgetOtherSignIns();

function forgetOtherSignIns() {
  try {
    for (const key of Object.keys(sessionStorage)) {
      if (key.startsWith("factdesk-staff.") && !key.startsWith(tabPrefix())) sessionStorage.removeItem(key);
    }
  } catch {
    // Then nothing was kept.
  }
}

function keyOf(name, storage) {
  return (storage === "sessionStorage" ? tabPrefix() : prefix) + name;
}

// In the widget, one tab may serve one customer after another.
export function useScope(scope) {
  prefix = `factdesk.${scope}.`;
}

export function load(name, otherwise, storage = "sessionStorage") {
  try {
    return JSON.parse(window[storage].getItem(keyOf(name, storage))) ?? kept.get(name) ?? otherwise;
  } catch {
    return kept.get(name) ?? otherwise;
  }
}

export function save(name, value, storage = "sessionStorage") {
  kept.set(name, value);
  try {
    window[storage].setItem(keyOf(name, storage), JSON.stringify(value));
  } catch {
    // It is then only lost on a reload.
  }
}
