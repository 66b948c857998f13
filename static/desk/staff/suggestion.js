// Drafts a reply into the reply box. Only the member of staff sends it.
import { addToReply, requestHeaders, showReply } from "./composer.js";

const [button, remark, box] = ["suggest", "suggestion", "text"].map((id) => document.getElementById(id));

let drafted;

button.addEventListener("click", async () => {
  showReply();
  if (button.ariaBusy === "true") return;
  button.ariaBusy = "true";
  remark.textContent = "Drafting…";
  // Not through htmx, whose timeout is shorter than the model's.
  const response = await fetch(button.dataset.address, { method: "POST", headers: requestHeaders() }).catch(() => undefined);
  const hasReason = response?.headers.get("Content-Type")?.startsWith("text/plain");
  const suggestion = response?.ok ? await response.json().catch(() => undefined) : undefined;
  const isInView = !suggestion || addToReply(suggestion.text, drafted);
  drafted = suggestion?.text ?? drafted;
  remark.textContent = suggestion?.remark ?? (hasReason ? await response.text() : "No reply could be drafted. Try again.");
  if (!isInView) remark.textContent = "The draft is waiting under Reply.";
  button.ariaBusy = "false";
});

box.addEventListener("keydown", (event) => {
  if (event.key !== "j" || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  button.click();
});

document.body.addEventListener("saved", ({ detail }) => detail.form === box.form && (remark.textContent = ""));
