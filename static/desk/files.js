// The photos and PDFs in the customer's transcript.
import { download, localCopy } from "./fetching.js";
import { chat } from "./log.js";

const viewer = document.getElementById("photo");
const refusal = document.getElementById("refusal");

export async function showPhoto(image, address) {
  delete image.dataset.src;
  const copy = await localCopy(address);
  if (copy) image.src = copy;
  else image.dataset.src = address; // For another try.
}

function showThumbnails() {
  for (const image of chat.querySelectorAll("img[data-src]")) showPhoto(image, image.dataset.src);
}

async function open(file) {
  refusal.textContent = "";
  if (!file.querySelector("img")) return download(file.dataset.file, file.title, refusal);
  const [copy, image] = [await localCopy(file.dataset.file, refusal), viewer.querySelector("img")];
  if (!copy) return;
  URL.revokeObjectURL(image.src);
  Object.assign(image, { src: copy, alt: file.title });
  Object.assign(viewer.querySelector("a"), { href: copy, download: file.title });
  document.getElementById("photo-name").textContent = file.title;
  viewer.showModal();
}

chat.addEventListener("click", async ({ target }) => {
  if (target === viewer) viewer.close();
  const file = target.closest("[data-file]");
  if (!file || file.ariaBusy === "true") return;
  file.ariaBusy = "true";
  await open(file);
  file.ariaBusy = "false";
});
// A long screenshot scrolls, as it could not be read at the height of the window.
viewer.querySelector("img").addEventListener("load", ({ target }) => target.classList.toggle("is-long", target.naturalHeight > 2 * target.naturalWidth));
chat.addEventListener("updated", showThumbnails);
chat.addEventListener("left", () => viewer.close());
showThumbnails();
