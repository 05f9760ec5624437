// Keeps the chosen theme. It runs before the page is drawn, so that the other theme never shows.

const THEME_KEY = "replaygate-theme";

function switchTheme() {
  const root = document.documentElement;
  const current = root.dataset.theme ?? (matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light");
  root.dataset.theme = current === "dark" ? "light" : "dark";
  try {
    localStorage.setItem(THEME_KEY, root.dataset.theme);
  } catch {
    // A sandboxed page has no storage, so its theme lasts until it is closed.
  }
}

try {
  const kept = localStorage.getItem(THEME_KEY);
  if (kept) document.documentElement.dataset.theme = kept;
} catch {
  // Without storage, the system's theme applies.
}
