/** Props for a box that may overflow. Safari's keyboard can only scroll what it can focus. */
export const SCROLLABLE = { tabIndex: 0 };
