// Shows the appearance settings in the preview as they are typed.

const form = document.getElementById("settings");
const frame = document.getElementById("preview");
const SUGGESTIONS = 4;
let savedQuestions;

function update() {
  const page = frame.contentDocument;
  const questions = page.getElementById("first-questions");
  if (!questions) return;
  const { accent_colour: colour, greeting, suggested_questions: suggested } = form.elements;
  savedQuestions ??= [...questions.children];
  const theme = page.querySelector('link[href*="theme.css"]');
  const address = new URL(theme.href);
  address.searchParams.set("accent", colour.value);
  if (theme.href !== address.href) theme.href = address;
  page.querySelector(".bubble").innerText = greeting.value;
  const lines = suggested.value.split("\n").filter((line) => line.trim()).slice(0, SUGGESTIONS);
  const chips = lines.map((line) => Object.assign(page.createElement("button"), { className: "chip", textContent: line }));
  questions.replaceChildren(...(chips.length || suggested.defaultValue ? chips : savedQuestions));
}

if (form.elements.greeting) form.addEventListener("input", update);
