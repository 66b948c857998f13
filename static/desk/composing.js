// What the customer's and the staff's text boxes share.

export function isSendKey(event) {
  // Safari has ended the composition by the time Enter arrives, but still reports key code 229.
  return event.key === "Enter" && !event.shiftKey && !event.isComposing && event.keyCode !== 229;
}

export function newId() {
  // randomUUID is missing on plain http.
  return crypto.getRandomValues(new Uint32Array(4)).join("-");
}
