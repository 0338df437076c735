const themes = ['system', 'light', 'dark'];

/** @returns {string} */
export function theme() {
  return themes.find((name) => name === localStorage.getItem('theme')) ?? 'system';
}

export function applyTheme() {
  document.documentElement.dataset.theme = theme();
}

export function nextTheme() {
  localStorage.setItem('theme', themes[(themes.indexOf(theme()) + 1) % themes.length]);
  applyTheme();
}
