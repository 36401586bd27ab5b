/** A host sets these before it loads anything, to keep its memory small. */
export const V8_FLAGS = [
  // Loading or an answer would grow V8's young generation by 10 MiB or more, which an idle host would keep.
  { flag: "--semi-space-growth-factor=1", forNode: "" },
  // The optimizing compiler's threads keep several MiB once they have worked, so code must run 30 times longer than
  // usual to be optimized. A flood of output gets there at once. The flag is that of Node 20's V8.
  { flag: "--interrupt-budget=2000000", forNode: "20." },
];
