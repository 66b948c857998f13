// The open conversation: new lines as they come, its buttons, and which messages each reply could see.

import { postQuietly } from "./forms.js";
import { paced, readParts, swapLiveParts } from "./refresh.js";
import { hints } from "./socket.js";

const NEAR_BOTTOM = 120; // px
const TYPING_FOR = 4000; // ms
const [thread, scroller, lines, typing, newMessages] = ["thread", "scroller", "lines", "typing", "new-messages"].map((id) =>
  document.getElementById(id),
);
let typingTimer;
let wasAtEnd = !location.hash;

function last(kind) {
  return [...lines.querySelectorAll(`[data-${kind}]`)].at(-1)?.dataset[kind] ?? 0;
}

function scrollToEnd() {
  scroller.scrollTop = scroller.scrollHeight;
  newMessages.hidden = true;
}

function isNearBottom() {
  return scroller.scrollHeight - scroller.scrollTop - scroller.clientHeight < NEAR_BOTTOM;
}

const refresh = paced(async () => {
  const query = new URLSearchParams({ after: last("line"), note: last("note"), ...(document.hidden ? {} : { seen: 1 }) });
  const parts = await readParts(`${thread.dataset.refresh}?${query}`);
  if (!parts) return;
  const [follows, fresh] = [isNearBottom(), [...parts.getElementById("lines").children]];
  lines.append(...fresh);
  swapLiveParts(parts);
  if (!fresh.length) return;
  if (fresh.some((line) => line.querySelector(".customer"))) typing.textContent = "";
  if (follows) scrollToEnd();
  else newMessages.hidden = false;
}, 100);

function showWhatItSaw({ target }) {
  const trace = target.closest(".trace");
  const buffer = trace?.dataset.buffer?.split(" ");
  for (const line of lines.querySelectorAll("[data-line]")) {
    const isEarlier = Number(line.dataset.line) < Number(trace?.dataset.asked);
    line.dataset.memory = !isEarlier ? "" : buffer.includes(line.dataset.line) ? "inside" : "outside";
  }
}

hints.addEventListener("changed", ({ detail }) => (!detail || detail === thread.dataset.id) && refresh());
hints.addEventListener("typing", ({ detail }) => {
  if (detail !== thread.dataset.id) return;
  typing.textContent = "The customer is typing…";
  clearTimeout(typingTimer);
  typingTimer = setTimeout(() => (typing.textContent = ""), TYPING_FOR);
});

postQuietly(refresh);
thread.addEventListener("sent", () => {
  scrollToEnd();
  refresh();
});
document.addEventListener("visibilitychange", refresh);
for (const moved of ["pointerover", "focusin"]) thread.addEventListener(moved, showWhatItSaw);
scroller.addEventListener("scroll", () => {
  wasAtEnd = isNearBottom();
  if (wasAtEnd) newMessages.hidden = true;
});
// The reply box grows as it is written in, and must not cover the last message.
new ResizeObserver(() => wasAtEnd && scrollToEnd()).observe(scroller);
newMessages.addEventListener("click", scrollToEnd);
if (wasAtEnd) scrollToEnd();
