export const THEME_KEY = "rejoin.theme";

/** Runs before the first paint, so that a chosen theme never flashes the other. */
export const APPLY_SAVED_THEME = `document.documentElement.dataset.theme = localStorage.getItem("${THEME_KEY}") ?? ""`;
