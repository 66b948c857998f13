// The files that wait in a composer, for customers and staff alike. Each is uploaded at once, and sent by its id.
import { load, save } from "./storage.js";

const tray = document.getElementById("uploads");
const picker = document.getElementById("file-input");
const items = new Map(); // By their element: { file, request, finished, attachment }.
let page;

// `given` has: headers(), a name to store them under, showPhoto(img, address) and complain(text).
// It may have changed(), and refusal(), which says why no file can be added just now.
export function takeFiles(area, box, given) {
  page = given;
  document.getElementById("attach").addEventListener("click", () => picker.click());
  picker.addEventListener("change", () => {
    addFiles([...picker.files]);
    picker.value = "";
    box.focus();
  });
  box.addEventListener("paste", (event) => {
    const { files, types } = event.clipboardData;
    // Word and Excel put a picture of the copied text beside it.
    if (!files.length || (types.includes("text/plain") && types.includes("text/html"))) return;
    event.preventDefault();
    addFiles([...files]);
  });
  for (const type of ["dragover", "dragleave", "drop"]) {
    // Anywhere on the page, or the browser would leave the chat to show the file.
    document.addEventListener(type, (event) => {
      if (!event.dataTransfer?.types.includes("Files")) return;
      event.preventDefault();
      area.classList.toggle("is-drop-target", type === "dragover");
      if (type !== "drop") return;
      addFiles([...event.dataTransfer.files]);
      box.focus();
    });
  }
  addEventListener("beforeunload", (event) => isUploading() && event.preventDefault());
  putBack(load(page.name, []));
}

export function uploaded() {
  return [...items.values()].map((item) => item.attachment).filter(Boolean);
}

export function areAllUploaded() {
  return uploaded().length === items.size;
}

function isUploading() {
  return [...items.values()].some((item) => item.request);
}

// Waits for those on their way. False, with the reason shown, if one has failed.
export async function finishUploads() {
  const [box, notice] = ["text", "upload-wait"].map((id) => document.getElementById(id));
  box.readOnly = true; // Or the next message would be typed into this one.
  notice.textContent = notice.dataset.text;
  while (isUploading()) await Promise.all([...items.values()].map((item) => item.finished));
  box.readOnly = false;
  notice.textContent = "";
  if (!areAllUploaded()) page.complain(tray.dataset.unfinished);
  return areAllUploaded();
}

export function dropSent(attachments) {
  for (const [element, item] of items) if (attachments.some(({ id }) => id === item.attachment?.id)) remove(element);
}

export function putBack(attachments) {
  for (const attachment of attachments) showUploaded(addRow(attachment.name, {}), attachment);
}

function addFiles(files) {
  const refusal = page.refusal?.();
  const room = refusal ? 0 : Math.max(0, tray.dataset.maxCount - items.size);
  page.complain(files.length > room ? refusal || tray.dataset.tooMany : "");
  for (const file of files.slice(0, room)) {
    const element = addRow(file.name, { file });
    if (file.size > tray.dataset.maxBytes) showFailure(element, tray.dataset.tooLarge, false);
    else upload(element);
  }
}

function addRow(name, item) {
  const element = tray.appendChild(document.getElementById("upload").content.firstElementChild.cloneNode(true));
  element.querySelector("[data-name]").textContent = name;
  items.set(element, item);
  return element;
}

function upload(element) {
  const [item, request, body] = [items.get(element), new XMLHttpRequest(), new FormData()];
  const bar = element.querySelector("progress");
  showFailure(element, "", false);
  bar.hidden = false;
  body.append("file", item.file);
  request.open("POST", tray.dataset.address);
  for (const header of Object.entries(page.headers())) request.setRequestHeader(...header);
  request.upload.onprogress = ({ loaded, total }) => (loaded < total ? (bar.value = loaded / total) : bar.removeAttribute("value"));
  item.request = request;
  item.finished = new Promise((resolve) => (request.onloadend = resolve)).then(() => {
    item.request = undefined;
    if (!items.has(element)) return;
    if (request.status === 201) return showUploaded(element, JSON.parse(request.responseText));
    const hasReason = request.status >= 400 && request.getResponseHeader("Content-Type")?.startsWith("text/plain");
    const reason = hasReason ? request.responseText : request.status === 413 ? tray.dataset.tooLarge : tray.dataset.failed;
    showFailure(element, reason, ![400, 413, 415].includes(request.status));
  });
  request.send(body);
}

function showUploaded(element, attachment) {
  items.get(element).attachment = attachment;
  element.querySelector("progress").hidden = true;
  if (attachment.thumbnail_url) {
    const image = Object.assign(document.createElement("img"), { alt: "" });
    page.showPhoto(element.querySelector(".thumb").appendChild(image), attachment.thumbnail_url);
  }
  remember();
}

function showFailure(element, reason, mayRetry) {
  element.querySelector("progress").hidden = true;
  element.querySelector(".error").textContent = reason;
  element.querySelector("[data-again]").hidden = !mayRetry;
}

function remove(element) {
  const { request } = items.get(element);
  items.delete(element);
  request?.abort();
  element.remove();
  remember();
}

function remember() {
  save(page.name, uploaded());
  page.changed?.();
}

tray.addEventListener("click", ({ target }) => {
  const button = target.closest("button");
  if (!button) return;
  page.complain("");
  (button.matches("[data-remove]") ? remove : upload)(button.closest(".upload"));
  document.getElementById("text").focus();
});
