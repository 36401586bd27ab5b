/** The classes of a link or a button that is one line of a list. */
export const ROW =
  "flex min-h-9 w-full items-center gap-2.5 rounded-lg px-2.5 text-sm pointer-coarse:min-h-11 hover:bg-tint";
