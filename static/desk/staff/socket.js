// The staff's socket. It only says that something changed, and each part of the page then fetches its own.

const NOT_ALLOWED = 4403;
const LOOK_EVERY = 3000; // ms, with no socket
const TICKS_BETWEEN_CHECKS = 10; // With one, in case it has died without saying so.

export const hints = new EventTarget();
let socket;
let failures = 0;
let ticks = 0;

function announce({ kind, conversation }) {
  hints.dispatchEvent(new CustomEvent(kind, { detail: conversation }));
}

function open() {
  socket = new WebSocket(`${location.origin.replace("http", "ws")}/ws/staff`);
  socket.onopen = () => {
    failures = 0;
    announce({ kind: "changed" });
  };
  socket.onmessage = ({ data }) => announce(JSON.parse(data));
  socket.onclose = ({ code }) => {
    if (code === NOT_ALLOWED) location.reload();
    else setTimeout(open, Math.min(250 * 2 ** failures++, 8000));
  };
}

export function tell(frame) {
  if (socket.readyState === WebSocket.OPEN) socket.send(JSON.stringify(frame));
}

setInterval(() => {
  if (socket.readyState !== WebSocket.OPEN || ++ticks % TICKS_BETWEEN_CHECKS === 0) announce({ kind: "changed" });
}, LOOK_EVERY);
open();
