// Turns the socket's frames into events on <body>, which hx-trigger attributes and the other scripts listen for:
// "conversation-changed" and "customer-typing" at once, and "desk-changed" at most once a second.

const NOT_ALLOWED = 4403;
const RETRIED_BY_HTMX = [1006, 1011, 1012, 1013];
const POLL_EVERY = 3000; // ms, with no socket
const POLLS_BETWEEN_CHECKS = 10; // With one, in case it has died without saying so.

const line = document.getElementById("socket");
let socket;
let polls = 0;
let pause;
let isChangeWaiting = false;

// htmx's own throttle drops the last event of a burst, which would leave the page out of date.
function announceDeskChange() {
  isChangeWaiting = Boolean(pause);
  if (pause) return;
  htmx.trigger(document.body, "desk-changed");
  pause = setTimeout(() => {
    pause = undefined;
    if (isChangeWaiting) announceDeskChange();
  }, 1000);
}

// With no id, any conversation may have changed.
export function announceChange(conversation) {
  htmx.trigger(document.body, "conversation-changed", { conversation });
  announceDeskChange();
}

export function sendFrame(frame) {
  socket?.send(JSON.stringify(frame));
}

htmx.config.wsReconnectDelay = (tries) => Math.min(250 * 2 ** tries, 8000);
line.addEventListener("htmx:wsOpen", ({ detail }) => {
  socket = detail.socketWrapper;
  announceChange();
});
line.addEventListener("htmx:wsClose", ({ detail }) => {
  socket = undefined;
  if (detail.event.code === NOT_ALLOWED) location.reload();
  else if (!RETRIED_BY_HTMX.includes(detail.event.code)) setTimeout(detail.socketWrapper.reconnect, POLL_EVERY);
});
line.addEventListener("htmx:wsBeforeMessage", (event) => {
  event.preventDefault(); // The frame is JSON, so there is nothing to swap.
  const { kind, conversation } = JSON.parse(event.detail.message);
  if (kind === "typing") htmx.trigger(document.body, "customer-typing", { conversation });
  else announceChange(conversation);
});
document.addEventListener("visibilitychange", () => announceChange());
setInterval(() => (!socket || ++polls % POLLS_BETWEEN_CHECKS === 0) && announceChange(), POLL_EVERY);
