import { customAlphabet } from "nanoid";

/** With no `-`, since a command line takes an id that begins with one for an option. */
export const newId: (length?: number) => string = customAlphabet(
  "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz",
  21,
);
