// Starting a new conversation, and going back to an earlier one.
import { postTo } from "./actions.js";
import { localiseTimes } from "./cards.js";
import { fill } from "./fetching.js";
import { chat, scrollToEnd } from "./log.js";
import { allPosted, isSending } from "./outbox.js";
import { PHRASES } from "./phrases.js";

const [earlier, list, question, startOver, refusal] = ["earlier", "earlier-list", "confirm-new", "start-over", "refusal"].map((id) =>
  document.getElementById(id),
);

async function switchBy(address, values, failure) {
  await allPosted(); // Or it would arrive in the other conversation.
  const { status, reason } = await postTo(address, values);
  refusal.textContent = status === 200 ? "" : reason || failure;
  if (status === 200) scrollToEnd();
  if (matchMedia("(pointer: fine)").matches) document.getElementById("text").focus();
}

function startNew() {
  switchBy(startOver.dataset.address, {}, PHRASES.notStarted);
}

async function showEarlier() {
  list.textContent = PHRASES.loading;
  earlier.showModal();
  await fill(list, earlier.dataset.list);
  localiseTimes(list);
}

startOver.addEventListener("click", () => {
  const awaitsAnAnswer = chat.dataset.stage || ["waiting", "staff"].includes(chat.dataset.state) || isSending();
  if (awaitsAnAnswer) question.showModal();
  else startNew();
});
document.getElementById("start-anyway").addEventListener("click", startNew);

chat.addEventListener("click", ({ target }) => {
  if (target.closest("[data-shows-earlier]")) showEarlier();
  const id = target.closest("[data-reopen]")?.dataset.reopen;
  if (!id) return;
  earlier.close();
  switchBy(earlier.dataset.reopenAt, { id }, PHRASES.notLoaded);
});
