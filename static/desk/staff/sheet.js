// The tasks and learning pages: their forms, and their lists kept current.

import { postQuietly } from "./forms.js";
import { paced, readParts, swapLiveParts } from "./refresh.js";
import { hints } from "./socket.js";

const refresh = paced(async () => {
  const parts = await readParts(location.href);
  if (parts) swapLiveParts(parts);
}, 1500);

const isLive = document.querySelector("[data-live]");
if (isLive) hints.addEventListener("changed", refresh);
postQuietly((reason) => (isLive ? refresh() : reason || location.reload()));
