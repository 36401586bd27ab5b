/** On a touch screen Enter makes a new line, and focus would raise a keyboard that nobody asked for. */
export const hasKeyboard = (): boolean => matchMedia("(pointer: fine)").matches;

export const findComposer = (): HTMLElement | null => document.querySelector("textarea[aria-label=Message]");

/** For a button that goes away once it has done its work, and would take the keyboard's place in the page with it. */
export function focusComposer(): void {
  if (hasKeyboard()) findComposer()?.focus();
}
