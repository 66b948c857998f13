// The words that scripts write on the customer's page. The page brings them, in its language.

export const language = document.documentElement.lang;
const texts = [...document.getElementById("phrases").content.children];
export const PHRASES = Object.fromEntries(texts.map((text) => [text.dataset.name, text.textContent]));

export function withNumbers(phrase, numbers) {
  return phrase.replace(/{(\w+)}/g, (_, name) => numbers[name].toLocaleString(language));
}
