// A checked figure opens its source card, and times are shown in the reader's own zone.

const { lang } = document.documentElement;
// The page's language, in the reader's regional form of it if they have one.
const locale = navigator.language.split("-")[0] === lang ? undefined : lang;
const timeFormat = new Intl.DateTimeFormat(locale, { day: "numeric", month: "short", hour: "2-digit", minute: "2-digit" });

export function localiseTimes(root) {
  for (const time of root.querySelectorAll("time")) time.textContent = timeFormat.format(new Date(time.dateTime));
}

document.addEventListener("click", ({ target }) => {
  const figure = target.closest(".fact");
  const source = figure?.closest(".message").querySelector(`.card[data-entry="${figure.dataset.entry}"] details`);
  if (!source) return;
  source.open = true;
  source.querySelector("summary").focus({ preventScroll: true });
  source.scrollIntoView({ block: "nearest" });
});

// A photo that does not load leaves the icon behind it.
document.addEventListener("error", ({ target }) => target.matches?.(".thumb img") && target.remove(), true);

localiseTimes(document);
